import { deflateSync, inflateSync } from "node:zlib";
import { pageUrl } from "../tools/browser.ts";
import { expect, fruit, test } from "./playground.ts";

const rows = (count: number, row: (n: number) => string) =>
  ["a,b,kind", ...Array.from({ length: count }, (_, n) => row(n))].join("\n");

test("a bad file gets a message, and the data and weights stay", async ({ app }) => {
  await app.choose("Network");
  await app.open("fruit.csv", fruit());
  await app.press("Step", 2);
  const before = await app.takeAway();
  const files: [string, string | Buffer, RegExp][] = [
    ["empty.csv", "", /empty/],
    ["letter.txt", "Dear reader\nThis is no table\n", /two columns of numbers/],
    [
      "picture.png",
      Buffer.from("89504e470d0a1a0a0000000d49484452ff00fe", "hex"),
      /picture\.png.*it is a picture/,
    ],
    ["one.csv", rows(9, (n) => `${n},${n * n},same`), /one class only, "same"/],
    ["many.csv", rows(30, (n) => `${n},${n * n},k${n}`), /30 classes.*limit of 8/],
    ["flat.csv", rows(30, (n) => `7,${n},k${n % 2}`), /"a" is 7 in every row/],
    ["long.csv", rows(20_001, (n) => `${n},${n % 97},k${n % 2}`), /20001 rows.*limit of 20000/],
    ["huge.csv", Buffer.alloc(11e6, "1,2,a\n"), /limit of 10 MB/],
  ];
  for (const [name, content, message] of files) {
    await app.open(name, content);
    await expect(app.message, name).toContainText(message);
    await expect(app.message, name).not.toContainText("--");
  }
  expect(await app.takeAway()).toEqual(before);
});

test("with no points or one class, the page says what to draw", async ({ app }) => {
  await app.choose("Draw");
  await expect(app.id("advice")).toContainText("No points yet");
  await expect(app.id("play")).toBeDisabled();
  await app.click(0.3, 0.6);
  await app.choose("Network");
  await expect(app.id("advice")).toContainText("only class 0");
  await app.choose("class 1");
  await app.click(0.7, 0.6);
  await expect(app.id("advice")).toBeEmpty();
  await app.solve();
});

test("a broken link gets a message, and the set-up stays", async ({ app, page }) => {
  await app.press("5. Spiral");
  await app.press("Step");
  const before = await app.takeAway();
  const [, packed = ""] = before.link.split("#1.");
  const json = inflateSync(Buffer.from(packed, "base64url")).toString();
  const edited = (from: string, to: string) =>
    `1.${deflateSync(json.replace(from, to)).toString("base64url")}`;
  for (const [hash, message] of [
    ["top", "not one that this page made"],
    [`1.${packed.slice(0, -9)}`, "cut short"],
    [edited("[16,16]", "[16,100000]"), "layer 2 cannot have 100000 neurons"],
    [edited("spirals", "snails"), "snails"],
    [edited('"spirals"', '"drawn"'), "points are missing"],
  ] as const) {
    await page.goto(`${pageUrl}#${hash}`);
    await expect(app.message).toContainText(message);
  }
  expect(await app.takeAway()).toEqual(before);
  await page.goto(`${pageUrl}#1.AAAA`);
  await page.reload();
  await expect(app.message).toContainText("The link cannot be opened");
  await expect(app.id("lesson-title")).toContainText("More neurons");
});

test("a network past the limits is refused, and the largest works", async ({ app, page }) => {
  await app.press("3. Hidden layer");
  await app.press("Step");
  for (const [units, message] of [
    ["65", "from 1 to 64"],
    ["0", "from 1 to 64"],
    ["2.5", "whole number"],
  ] as const) {
    await app.fill("Neurons in layer 1", units);
    await expect(app.message).toContainText(message);
    await expect(page.getByLabel("Neurons in layer 1")).toHaveValue("2");
  }
  await expect(app.figure("Epoch")).toHaveText("1");
  await app.toggle("x");
  await app.toggle("y");
  await expect(app.message).toContainText("needs an input");
  await app.fill("Neurons in layer 1", "64");
  for (let layers = 2; layers <= 9; layers++) await app.press("Add a layer");
  await expect(app.message).toContainText("past the limit of 8");
  await app.press("Step");
  await expect(app.id("neurons").getByRole("button")).toHaveCount(1 + 8 * 64 + 1);
});

test("names from a file stay text", async ({ app, page }) => {
  const name = "<b id=bold>big</b>";
  await app.open(`${name}.csv`, fruit().replaceAll("Pear", name).replace("mass", `${name}!`));
  await expect(app.id("file-name")).toHaveText(`${name}.csv`);
  await app.select("positive", name);
  await app.choose("Network");
  await expect(app.id("probe-summary")).toContainText(name);
  await app.takeAway();
  await expect(page.locator("#bold")).toHaveCount(0);
});
