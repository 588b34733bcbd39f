// Takes the README's picture: the spiral, once it is solved.

import { chromium } from "@playwright/test";
import { launchOptions, pageUrl } from "./browser.ts";

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage({
  viewport: { width: 1366, height: 800 },
  deviceScaleFactor: 1.25,
});
await page.goto(pageUrl);
await page.getByRole("button", { name: "5. Spiral" }).click();
await page.getByRole("button", { name: "Play" }).click();
await page
  .getByTitle("Epoch", { exact: true })
  .filter({ hasText: /[2-9]\d\d/ })
  .waitFor();
await page.getByRole("button", { name: "Pause" }).click();
await page.mouse.move(0, 0);
await page.locator("#main[aria-busy=false]").waitFor();
await page.screenshot({ path: "../../../docs/images/playground.jpg", quality: 88, fullPage: true });
await browser.close();
