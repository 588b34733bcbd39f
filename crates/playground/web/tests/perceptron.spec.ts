import { expect, fruit, test } from "./playground.ts";

test("each step on AND is the rule's next mistake, worked out", async ({ app }) => {
  await app.press("1. AND");
  const table = [0, 1].flatMap((x) => [0, 1].map((y) => ({ x, y, label: x * y })));
  let [w1, w2, b, mistakes] = [0, 0, 0, 0];
  for (let row = 0; row < 100; row++) {
    const { x, y, label } = table[row % 4] ?? { x: 0, y: 0, label: 0 };
    const score = w1 * x + w2 * y + b;
    const error = label - Number(score >= 0);
    if (error === 0) continue;
    await app.press("Step");
    expect(await app.numbers("rule-score")).toEqual([w1, x, w2, y, b]);
    const answer = label - error;
    expect(await app.numbers("rule-answer")).toEqual([score + 0, 0, answer, label, answer, error]);
    const after = [w1 + error * x, w2 + error * y, b + error] as const;
    const sums = [w1, error, x, after[0], w2, error, y, after[1], b, error, after[2]];
    expect(await app.numbers("rule-update")).toEqual(sums);
    [w1, w2, b] = after;
    mistakes++;
  }
  await expect(app.id("rule-status")).toHaveText(
    `Done: every point is right, after ${mistakes} mistakes.`,
  );
  const solved = await app.picture("ground");
  await app.press("Reset");
  await expect(app.figure("Mistakes")).toHaveText("0");
  expect(await app.picture("ground")).not.toBe(solved);
});

test("the verdict on AND has the widest margin and the theorem's bound", async ({ app }) => {
  await app.press("1. AND");
  // The line x + y = 1.5 is √2 / 4 from three corners. With w = (2, 2, -3), R² |w|² = 3 × 17.
  await expect(app.id("verdict-text")).toContainText("0.354 on each side");
  await expect(app.id("verdict-text")).toContainText("at most 51 mistakes");
});

test("on XOR the rule goes round, and the hulls meet in the middle", async ({ app }) => {
  await app.press("2. XOR");
  await expect(app.id("verdict-text")).toContainText("The dot at (0.5, 0.5)");
  await expect(app.id("verdict-text")).toContainText("0.5 × (0, 1)");
  await expect(app.id("verdict-text")).toContainText("rubber band");
  await expect(app.id("verdict-text")).toContainText("on their side of any line");
  await app.select("pace", "Fastest");
  await app.press("Play");
  await expect(app.id("rule-status")).toContainText("Each epoch now ends where it began");
  await app.press("Pause");
  await expect(app.figure("Still wrong")).not.toHaveText("0");
});

test("of three classes, the chosen one is split from the rest", async ({ app }) => {
  await app.open("fruit.csv", fruit());
  await app.select("positive", "Plum");
  await expect(app.id("verdict-headline")).toHaveText("Yes. A line splits them.");
  await app.select("column-y", "crate");
  await app.select("positive", "Pear");
  await expect(app.id("verdict-headline")).toHaveText("No. No line can split them.");
});
