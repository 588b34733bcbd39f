// How the tests and the tools start the browsers and find the built page.

import { execSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const onPath = (program: string) => execSync(`command -v ${program}`).toString().trim();

export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? onPath("chromium"),
  args: ["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
};

/** For Puppeteer: a Firefox that talks to nobody. */
export const firefoxOptions = () => ({
  browser: "firefox" as const,
  timeout: 0,
  executablePath: process.env.FIREFOX ?? onPath("firefox-esr"),
  extraPrefsFirefox: {
    "app.normandy.enabled": false,
    "datareporting.healthreport.uploadEnabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "network.dns.disabled": true,
    "toolkit.telemetry.enabled": false,
  },
});

/** Where `scripts/build-playground playground.html` puts it, unless PLAYGROUND says otherwise. */
export const pagePath = resolve(process.env.PLAYGROUND ?? "../../../playground.html");
export const pageUrl = pathToFileURL(pagePath).href;
