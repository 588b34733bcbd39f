// What the page says is true of what it shows.

import { expect, linkWith, type Playground, test } from "./playground.ts";

/** How many of the plane's pixels have the colour of the dot where the hulls meet. */
const redPixels = (app: Playground) =>
  app.id("points").evaluate((canvas: HTMLCanvasElement) => {
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(image?.data.buffer ?? []).filter((abgr) => abgr === 0xff2b38b8).length;
  });

test("the verdict is about every point drawn, and its proof is on the plane", async ({ app }) => {
  await app.choose("Draw");
  const cluster = [
    [0, 0],
    [0.2, 0],
    [0, 0.2],
    [0.2, 0.2],
    [0.1, 0.25],
  ] as const;
  for (const [name, left] of [
    ["class 0", 0.1],
    ["class 1", 0.7],
  ] as const) {
    await app.choose(name);
    for (const [x, y] of cluster) await app.click(left + x, 0.4 + y);
  }
  await expect(app.id("verdict-headline")).toHaveText("Yes. A line splits them.");
  expect(await redPixels(app)).toBe(0);
  await app.click(0.2, 0.5);
  await expect(app.id("verdict-headline")).toHaveText("No. No line can split them.");
  expect(await redPixels(app)).toBeGreaterThan(20);

  await app.choose("Network");
  await expect(app.id("census")).toHaveText("11 points");
  await app.fill("Test share", "0.25");
  await expect(app.id("census")).toContainText("1 to test");
  await app.choose("Perceptron");
  await expect(app.id("verdict-headline")).toHaveText("No. No line can split them.");
});

test("a lesson's words go when its set-up does", async ({ app }) => {
  for (const [lesson, leave] of [
    ["1. AND", () => app.choose("Network")],
    ["1. AND", () => app.fill("Noise", "0.4")],
    ["2. XOR", () => app.choose("Network")],
    ["4. Extra inputs", () => app.choose("Spirals")],
    ["5. Spiral", () => app.press("Remove a layer")],
  ] as const) {
    await app.press(lesson);
    await app.press("Reset");
    await expect(app.id("path").locator("[aria-current]")).toHaveAccessibleName(lesson);
    await leave();
    await expect(app.id("lesson-title"), lesson).toHaveText("Your own experiment.");
    await expect(app.id("path").locator("[aria-current]")).toHaveCount(0);
  }
});

test("9.99 is written as 10, and rounding's dust as nothing", async ({ app, page }) => {
  await app.paste(
    linkWith(
      "network",
      [
        [9.99, -0.996, 0],
        [0, 0, 1],
      ],
      12,
    ),
  );
  await app.choose("Forward");
  await expect(page.getByRole("button", { name: "Input x" })).toHaveText("10");
  await expect(page.getByRole("button", { name: "Input y" })).toHaveText("−1.0");

  const column = (x: number, kind: number) =>
    [-0.36, -0.12, 0.12, 0.36, 0.6].map((y): [number, number, number] => [x, y, kind]);
  await app.paste(linkWith("perceptron", [...column(-0.36, 0), ...column(0.36, 1)]));
  await expect(app.id("verdict-text").locator(".formula").first()).toHaveText("x = 0");
});

test("a line that is out of view is said to be", async ({ app }) => {
  await app.press("2. XOR");
  let unseen = 0;
  for (let step = 0; step < 10; step++) {
    await app.press("Step");
    const [, , , w1 = 0, , , , w2 = 0, , , b = 0] = await app.numbers("rule-update");
    const corners = [-0.4, 1.4].flatMap((x) => [-0.4, 1.4].map((y) => w1 * x + w2 * y + b >= 0));
    const isSeen = new Set(corners).size === 2;
    const fires = corners[0] ? "everywhere" : "nowhere";
    await expect(app.id("line-note")).toHaveText(isSeen ? "" : new RegExp(`It fires ${fires}`));
    unseen += Number(!isSeen);
  }
  expect(unseen).toBeGreaterThan(0);
});

test("an output is named for its class", async ({ app, page }) => {
  await app.choose("Network");
  const outputs = page.getByRole("button", { name: /^Output/ });
  await expect(outputs).toHaveAccessibleName("Output for class 1");
  await app.choose("4 blobs");
  await expect(outputs.first()).toHaveAccessibleName("Output for class 0");
  await expect(outputs.last()).toHaveAccessibleName("Output for class 3");
});

test("SGD with ReLU at a rate of 100 stops, from any start", async ({ app }) => {
  await app.choose("Network");
  await app.select("activation", "ReLU");
  await app.select("optimizer", "SGD");
  await app.select("rate", "100");
  for (const data of ["XOR", "Circles", "Moons", "Spirals", "4 blobs"]) {
    await app.choose(data);
    await app.press("Reset");
    await expect(app.id("rate")).toHaveAttribute("aria-invalid", "false");
    const [first = 0] = await app.numbers("train-loss");
    await app.press("Play");
    await expect(app.message, data).toContainText("at a learning rate of 100");
    await expect(app.id("play")).toHaveText("Play");
    await expect(app.id("rate")).toHaveAttribute("aria-invalid", "true");
    expect((await app.numbers("train-loss"))[0]).toBeLessThanOrEqual(first);
  }
});

test("failed training brings back the best weights, not the last fair ones", async ({ app }) => {
  await app.press("5. Spiral");
  await app.solve();
  const [solved = 0] = await app.numbers("train-loss");
  await app.select("optimizer", "SGD");
  // This decay takes the loss back to a guess's, which is no failure.
  await app.select("rate", "0.3");
  await app.select("decay", "1");
  await app.press("Step", 3);
  expect((await app.numbers("train-loss"))[0]).toBeGreaterThan(0.6);
  await app.select("rate", "100");
  await app.press("Play");
  await expect(app.message).toContainText("The best weights are back");
  expect((await app.numbers("train-loss"))[0]).toBeLessThanOrEqual(solved);
  await expect(app.id("rate-note")).toBeVisible();
  await app.select("rate", "0.01");
  await expect(app.id("rate-note")).toBeHidden();
});
