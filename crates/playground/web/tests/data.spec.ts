import { expect, test } from "./playground.ts";

test("each data set has its own points and the right verdict", async ({ app }) => {
  const pictures = new Set<string>();
  const sets = {
    Yes: ["AND", "OR", "NAND", "Blobs"],
    No: ["XOR", "Circles", "Board", "Moons", "Spirals"],
  };
  for (const [verdict, names] of Object.entries(sets)) {
    for (const name of names) {
      await app.choose(name);
      await expect(app.id("verdict-headline"), name).toContainText(`${verdict}.`);
      pictures.add(await app.picture("points"));
    }
  }
  expect(pictures.size).toBe(9);
  await app.choose("4 blobs");
  await expect(app.id("positive").locator("option")).toHaveCount(4);
});

test("noise, the test share and resampling change the points", async ({ app }) => {
  await app.choose("Blobs");
  await app.choose("Network");
  await app.fill("Test share", "0");
  await expect(app.id("census")).toHaveText("200 points");
  await app.fill("Test share", "0.5");
  const [, held = 0] = await app.numbers("census");
  expect(Math.abs(held - 100)).toBeLessThan(8);
  await app.choose("Perceptron");
  await app.fill("Noise", "0.5");
  await expect(app.id("verdict-headline")).toContainText("No.");
  const before = await app.picture("points");
  await app.press("Resample");
  expect(await app.picture("points")).not.toBe(before);
});

test("points are drawn, erased, kept and brought back", async ({ app, page }) => {
  await app.choose("Draw");
  await app.click(0.2, 0.5);
  await app.click(0.8, 0.5);
  await app.choose("class 1");
  await app.click(0.5, 0.5);
  await expect(app.id("verdict-headline")).toContainText("No.");
  await app.choose("Erase");
  await app.click(0.8, 0.5);
  await expect(app.id("verdict-headline")).toContainText("Yes.");
  await app.press("Undo");
  await app.choose("Moons");
  await app.choose("Draw");
  await expect(app.id("census")).toHaveText("3 points");

  await app.press("Add a class");
  const box = (await app.id("plane").boundingBox()) ?? { x: 0, y: 0, width: 0 };
  await page.mouse.move(box.x + 0.4 * box.width, box.y + 0.2 * box.width);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.6 * box.width, box.y + 0.2 * box.width, { steps: 4 });
  await page.mouse.up();
  await expect(app.id("census")).toHaveText("8 points");
  await app.choose("Network");
  await app.solve();
  await app.press("Clear");
  await app.press("Undo");
  await expect(app.id("census")).toHaveText("8 points");
});
