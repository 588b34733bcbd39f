// The built page as a user drives it. Any console error or request fails the test.

import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { test as base, expect, type Page } from "@playwright/test";
import type { Setup, View } from "../src/protocol.ts";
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

  /** Goes to a link of the page's own format, as pasting it in the address bar does. */
  async paste(contents: Link): Promise<void> {
    const packed = deflateSync(JSON.stringify(contents)).toString("base64url");
    await this.page.goto(`${pageUrl}#1.${packed}`);
    await this.page.waitForFunction(() => location.hash === "");
    await this.settle();
  }

  async reload(): Promise<void> {
    await this.page.reload();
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

  async numbers(id: string): Promise<number[]> {
    return numbersIn(await this.id(id).innerText());
  }

  /** What a user can read of the page, the settings, and the plane's points. */
  seen(): Promise<Record<string, string>> {
    return this.page.evaluate(() => {
      const all = <T extends HTMLElement>(css: string) =>
        [...document.querySelectorAll<T>(css)].filter((one) => one.checkVisibility());
      const cards = all("#lesson, #figures, .card:not(.unready .result)");
      const controls = all<HTMLInputElement>("main :is(input, select)");
      return Object.fromEntries([
        // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count
        ...cards.map(({ id, innerText }) => [id, innerText]),
        ["controls", controls.map(({ value, checked }) => `${value} ${checked}`).join()],
        ["points", all<HTMLCanvasElement>("#points")[0]?.toDataURL()],
      ]);
    });
  }

  picture(id: string): Promise<string> {
    return this.id(id).evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  }

  async download(id: string) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.id(id).click()]);
    return { name: download.suggestedFilename(), content: readFileSync(await download.path()) };
  }

  /** All that the dialog offers. */
  async takeAway() {
    await this.page.getByRole("button", { name: "Take it away" }).click();
    const { name, content } = await this.download("download");
    const rows = await this.id("expected").locator("tr:has(td)").allInnerTexts();
    const taken = {
      name,
      weights: content,
      link: await this.id("link").inputValue(),
      rust: (await this.id("rust").textContent()) ?? "",
      python: (await this.id("python").textContent()) ?? "",
      answers: rows.map((row) => row.split("\t").slice(1).map(Number)),
    };
    await this.press("Close");
    return taken;
  }
}

export type Link = { view: View; setup: Setup };

export function contentsOf(link: string): Link {
  return JSON.parse(inflateSync(Buffer.from(link.split("#1.")[1] ?? "", "base64url")).toString());
}

/** A link's contents for the user's own points, each `[x, y, class]`. */
export function linkWith(view: View, rows: [number, number, number][], radius = 1.2): Link {
  const points = rows.map(([x, y, kind]) => ({ x, y, class: kind, turn: 0 }));
  const axis = (name: string) => ({ name, centre: 0, scale: 1 });
  const setup: Setup = {
    data: {
      ...{ source: "drawn", noise: 0, testShare: 0.2, seed: 1 },
      own: {
        points,
        classes: ["0", "1"],
        axes: [axis("x"), axis("y")],
        window: { centre: [0, 0], radius },
      },
    },
    positive: 1,
    design: { inputs: ["x", "y"], hidden: [3], activation: "tanh", seed: 1 },
    training: { optimizer: "adam", rate: 0.03, batch: 32, decay: 0 },
  };
  return { view, setup };
}

export function numbersIn(text: string): number[] {
  return (text.replaceAll("−", "-").match(/-?\d+(\.\d+)?(e[+-]\d+)?/g) ?? []).map(Number);
}

/** A safetensors file's tensors, in double precision. */
export function tensorsIn(file: Buffer): Record<string, number[]> {
  const start = 8 + file.readUInt32LE(0);
  const { __metadata__, ...header } = JSON.parse(file.subarray(8, start).toString());
  const read = ([from, to]: [number, number]) =>
    Array.from({ length: (to - from) / 4 }, (_, at) => file.readFloatLE(start + from + 4 * at));
  const entries = Object.entries<{ data_offsets: [number, number] }>(header);
  return Object.fromEntries(entries.map(([name, tensor]) => [name, read(tensor.data_offsets)]));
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

/** A table like the penguins': a label first, and another column of few values after it. */
export function birds(kinds: string[]): string {
  const rows = Array.from({ length: 30 }, (_, n) => {
    const kind = n % kinds.length;
    const island = ["North", "South"][(n >> 2) % 2];
    return `${kinds[kind]},${island},${38 + 5 * kind + ((n * 7) % 11) / 3},${17 + (n % 7) / 4},${2007 + (n % 3)}`;
  });
  return ["species,island,bill,depth,year", ...rows].join("\n");
}

export { expect };
