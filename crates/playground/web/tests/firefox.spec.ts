// Playwright cannot drive an ordinary Firefox, so this one test uses Puppeteer.

import { expect, test } from "@playwright/test";
import { launch } from "puppeteer-core";
import { firefoxOptions, pageUrl } from "../tools/browser.ts";

test("the page opens, trains and outlasts a reload in Firefox", async () => {
  const browser = await launch(firefoxOptions());
  try {
    const page = await browser.newPage();
    const faults: unknown[] = [];
    page.on("pageerror", (error) => faults.push(error));
    page.setDefaultTimeout(0);
    const text = (css: string) => page.$eval(css, (element) => element.textContent);
    const settle = () => page.waitForSelector("#main[aria-busy=false]");
    const press = async (css: string) => {
      await page.click(css);
      await settle();
    };

    await page.goto(pageUrl);
    await settle();
    expect(await text("#verdict-headline")).toBe("Yes. A line splits them.");
    await press("[aria-label='3. Hidden layer']");
    await press("#play");
    await expect.poll(() => text("[title='Training accuracy']")).toBe("100%");
    await press("#play");
    const trained = await text("#figures");
    await page.reload();
    await settle();
    expect(await text("#figures")).toBe(trained);
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
  }
});
