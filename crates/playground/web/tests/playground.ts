// The built page as a user drives it. Any console error or request fails the test.

import { readFileSync } from "node:fs";
import { test as base, expect, type Page } from "@playwright/test";
import { pageUrl } from "../tools/browser.ts";

export class Playground {
  constructor(readonly page: Page) {}

  /** Waits until the views show all that has been asked for. */
  async settle(): Promise<void> {
    await this.page.locator("#main[aria-busy=false]").waitFor();
  }

  async press(name: string, times = 1): Promise<void> {
    const button = this.page.getByRole("button", { name, exact: true });
    for (let done = 0; done < times; done++) await button.click();
    await this.settle();
  }

  async choose(name: string): Promise<void> {
    await this.page.getByRole("radio", { name, exact: true }).click();
    await this.settle();
  }

  async toggle(name: string): Promise<void> {
    await this.page.getByRole("checkbox", { name, exact: true }).click();
    await this.settle();
  }

  async select(id: string, label: string): Promise<void> {
    await this.page.locator(`#${id}`).selectOption({ label });
    await this.settle();
  }

  async fill(label: string, value: string): Promise<void> {
    await this.page.getByLabel(label).fill(value);
    await this.page.getByLabel(label).blur();
    await this.settle();
  }

  /** The spot is in shares of the plane's width, from its top left. */
  async click(x: number, y: number): Promise<void> {
    const plane = this.page.locator("#plane");
    const width = (await plane.boundingBox())?.width ?? 0;
    await plane.click({ position: { x: x * width, y: y * width } });
    await this.settle();
  }

  async open(name: string, content: string | Buffer): Promise<void> {
    const file = { name, mimeType: "text/csv", buffer: Buffer.from(content) };
    await this.page.locator("#picker").setInputFiles(file);
    await this.settle();
  }

  async solve(): Promise<void> {
    await this.press("Play");
    await expect(this.figure("Training accuracy")).toHaveText("100%");
    await this.press("Pause");
  }

  id(id: string) {
    return this.page.locator(`#${id}`);
  }

  figure(name: string) {
    return this.id("figures").getByTitle(name, { exact: true });
  }

  get message() {
    return this.id("message-text");
  }

  /** The numbers in an element's text. */
  async numbers(id: string): Promise<number[]> {
    const text = (await this.id(id).innerText()).replaceAll("−", "-");
    return (text.match(/-?\d+(\.\d+)?(e[+-]\d+)?/g) ?? []).map(Number);
  }

  picture(id: string): Promise<string> {
    return this.id(id).evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  }

  /** All that the dialog offers. */
  async takeAway() {
    await this.page.getByRole("button", { name: "Take it away" }).click();
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.id("download").click(),
    ]);
    const rows = await this.id("expected").locator("tr:has(td)").allInnerTexts();
    const taken = {
      name: download.suggestedFilename(),
      weights: readFileSync(await download.path()),
      link: await this.id("link").inputValue(),
      rust: (await this.id("rust").textContent()) ?? "",
      python: (await this.id("python").textContent()) ?? "",
      answers: rows.map((row) => row.split("\t").slice(1).map(Number)),
    };
    await this.press("Close");
    return taken;
  }
}

export const test = base.extend<{ app: Playground }>({
  app: async ({ page, context }, use) => {
    const faults: string[] = [];
    context.on("console", (line) => line.type() === "error" && faults.push(line.text()));
    context.on("weberror", (error) => faults.push(`${error.error()}`));
    context.on("dialog", (dialog) => faults.push(dialog.message()));
    context.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(pageUrl) && !/^(blob|data):/.test(url))
        faults.push(`a request for ${url}`);
    });
    const app = new Playground(page);
    await page.goto(pageUrl);
    await app.settle();
    await use(app);
    expect(faults).toEqual([]);
  },
});

/** Three kinds of fruit in units far from 1, as a European spreadsheet saves them. One has a gap. */
export function fruit(): string {
  const kinds = [
    ["Pear", 180, 6],
    ["Plum", 60, 4],
    ["Melon", 300, 3],
  ] as const;
  const rows = Array.from({ length: 20 }).flatMap((_, n) =>
    kinds.map(([kind, mass, width]) => `${mass + ((n * 7) % 20)};${width},${n % 10};${n};${kind}`),
  );
  return ["mass;width;crate;kind", ...rows, ";5,5;1;Pear"].join("\r\n");
}

export { expect };
