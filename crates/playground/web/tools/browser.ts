// How the tests and the tools start Chromium and find the built page.

import { execSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  args: ["--disable-gpu"],
};

/** Where `scripts/build-playground playground.html` puts it, unless PLAYGROUND says otherwise. */
export const pagePath = resolve(process.env.PLAYGROUND ?? "../../../playground.html");
export const pageUrl = pathToFileURL(pagePath).href;
