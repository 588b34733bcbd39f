// Nothing that the user has made is thrown away.

import { expect, fruit, linkWith, test } from "./playground.ts";

test("drawing or erasing on built-in data keeps the trained network", async ({ app }) => {
  for (const tool of ["class 1", "Erase"]) {
    await app.press("5. Spiral");
    await app.press("Step", 3);
    const { weights } = await app.takeAway();
    await app.choose(tool);
    await app.click(0.5, 0.5);
    await expect(app.id("points")).toHaveAccessibleName(tool === "Erase" ? /^399/ : /^401/);
    await expect(app.figure("Epoch")).toHaveText("3");
    expect((await app.takeAway()).weights).toEqual(weights);
  }
});

test("a stroke that replaces an earlier drawing says so, and is one step", async ({
  app,
  page,
}) => {
  await app.choose("Draw");
  await app.click(0.5, 0.5);
  await app.choose("Moons");
  await app.choose("class 1");
  await app.id("plane").hover({ position: { x: 100, y: 50 } });
  await page.mouse.down();
  for (const x of [150, 200]) {
    await app.settle();
    await app.id("plane").hover({ position: { x, y: 50 } });
  }
  await page.mouse.up();
  await expect(app.id("census")).toHaveText("403 points");
  await expect(app.message).toContainText("replaces your drawing");
  await app.press("Undo");
  await app.choose("Draw");
  await expect(app.id("census")).toHaveText("1 point");
});

test("a lesson, a file, a link and a reload each put the brush down", async ({ app, page }) => {
  for (const leave of [
    () => app.press("2. XOR"),
    () => app.open("fruit.csv", fruit()),
    () =>
      app.paste(
        linkWith("network", [
          [0, 0, 0],
          [1, 1, 1],
        ]),
      ),
    () => app.reload(),
  ]) {
    await page.getByRole("radio", { name: "Draw" }).click();
    await app.choose("class 1");
    await leave();
    const before = await app.id("census").innerText();
    await app.click(0.3, 0.3);
    await expect(app.id("census")).toHaveText(before);
    await expect(app.id("plane")).toHaveCSS("touch-action", "auto");
  }
});

test("a reload keeps the file, the drawing, the settings and both models", async ({ app }) => {
  await app.paste(
    linkWith("perceptron", [
      [0, 0, 0],
      [1, 1, 1],
    ]),
  );
  await app.open("fruit.csv", fruit());
  await app.press("Step", 2);
  const rule = await app.seen();
  await app.choose("Network");
  await app.select("rate", "0.01");
  await app.press("Step", 2);
  const before = [await app.seen(), await app.takeAway()];
  await app.press("Step");
  const next = await app.takeAway();
  await app.press("Undo");

  await app.reload();
  expect([await app.seen(), await app.takeAway()]).toEqual(before);
  await app.press("Step");
  expect(await app.takeAway()).toEqual(next);
  await app.choose("Perceptron");
  expect(await app.seen()).toEqual(rule);
  await app.select("column-y", "crate");
  await expect(app.id("points")).toHaveAccessibleName(/crate up/);
  await app.choose("Draw");
  await expect(app.id("census")).toHaveText("2 points");
});

test("a file too large to keep leaves its points through a reload", async ({ app }) => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647);
  const row = (n: number) => [...Array.from({ length: 20 }, random), "ab"[n % 2]].join();
  await app.choose("Network");
  await app.open("large.csv", Array.from({ length: 20_000 }, (_, n) => row(n)).join("\n"));
  await app.reload();
  await expect(app.id("points")).toHaveAccessibleName(/^20,000 points/);
  await expect(app.id("file-note")).toContainText("open the file again");
  await expect(app.id("column-x")).toBeDisabled();
  await expect(app.id("unkept")).toBeHidden();
});

test("a browser that keeps nothing is said to", async ({ app, page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new Error("no room");
    };
  });
  await app.reload();
  await expect(app.id("unkept")).toBeVisible();
});

test("a change of rate keeps the chosen neuron", async ({ app }) => {
  await app.press("3. Hidden layer");
  for (const [name, rate] of [
    ["Output for class 1", "0.1"],
    ["Input y", "0.3"],
  ] as const) {
    await app.press(name);
    await app.select("rate", rate);
    await expect(app.id("neuron-name")).toHaveText(name);
  }
});

test("Erase takes the nearest point alone, and the followed one stays", async ({ app }) => {
  await app.paste(
    linkWith("network", [
      [0, 0, 0],
      [0.03, 0, 0],
      [0, 0.03, 1],
      [1, 1, 1],
    ]),
  );
  await app.press("Next point");
  await app.choose("Erase");
  await app.click(0.495, 0.505);
  await expect(app.id("census")).toHaveText("3 points");
  await expect(app.id("probe-summary")).toContainText("(0.03, 0) is class 0");
});

test("Undo takes back a whole run, or a lesson, and Redo returns it", async ({ app, page }) => {
  await app.press("3. Hidden layer");
  const start = await app.takeAway();
  await app.solve();
  const trained = await app.takeAway();
  await app.press("1. AND");
  await page.keyboard.press("Control+z");
  expect(await app.takeAway()).toEqual(trained);
  await app.press("Undo");
  expect(await app.takeAway()).toEqual(start);
  await app.press("Redo");
  expect(await app.takeAway()).toEqual(trained);
});
