// The written numbers are read from the page, and the arithmetic is done again.

import { birds, expect, numbersIn, type Playground, tensorsIn, test } from "./playground.ts";

/** Checks `steps` of the perceptron's mistakes, and gives the weights before and after each. */
async function checkMistakes(app: Playground, steps: number): Promise<number[][][]> {
  const lines = [];
  for (let step = 0; step < steps; step++) {
    await app.press("Step");
    const [w1 = 0, x = 0, w2 = 0, y = 0, b = 0] = await app.numbers("rule-score");
    const [z = 0, , answer, label = 0, , error = 0] = await app.numbers("rule-answer");
    const byHand = Number((w1 * x + w2 * y + b).toFixed(12));
    expect(Math.abs(z - byHand)).toBeLessThanOrEqual(0.00501 * Math.abs(byHand));
    expect([answer, error]).toEqual([Number(byHand >= 0), label - Number(byHand >= 0)]);
    const after = [w1 + error * x, w2 + error * y, b + error];
    const [u, v, c] = after.map((sum) => Number(sum.toFixed(12)) + 0);
    const sums = [w1, error, x, u, w2, error, y, v, b, error, c];
    expect(await app.numbers("rule-update")).toEqual(sums);
    lines.push([[w1, w2, b], [u, v, c] as number[]]);
  }
  return lines;
}

test("the perceptron's sums on Moons are exact, and each starts from the last", async ({ app }) => {
  await app.choose("Moons");
  const lines = await checkMistakes(app, 30);
  expect(lines.slice(1).map(([before]) => before)).toEqual(lines.slice(0, -1).map(([, to]) => to));
});

test("its sums on a file, whose numbers have no end, also check", async ({ app }) => {
  await app.open("birds.csv", birds(["Adelie", "Gentoo"]));
  await app.select("column-label", "island");
  await checkMistakes(app, 20);
});

/** Each `[w, rate, ∂L/∂w, new w]` that is written, checked to its last digit. */
async function writtenMoves(app: Playground): Promise<number[][]> {
  const sums = await app.id("descent-sums").locator("dd").allTextContents();
  return sums.map((sum) => {
    const [w = 0, rate = 0, gradient = 0, after = 0] = numbersIn(sum);
    const places = Math.max(
      3,
      ...[w, after].map((n) => n.toFixed(9).replace(/^.*\.|0+$/g, "").length),
    );
    expect(Math.abs(w - rate * gradient - after), sum).toBeLessThan(0.5001 * 10 ** -places);
    return [w, rate, gradient, after];
  });
}

test("a step on one point is w − rate × ∂L/∂w for each weight", async ({ app }) => {
  await app.press("3. Hidden layer");
  await app.press("Step", 3);
  await app.click(0.95, 0.05);
  await expect(app.id("probe-summary")).toContainText("(1, 1) is class 0");
  /** In the page's order: neuron by neuron, with the bias last. */
  const weights = async () => {
    const all = tensorsIn((await app.takeAway()).weights);
    const part = (name: string, from = 0, to = 2) => all[name]?.slice(from, to) ?? [];
    const hidden = [0, 1].map((n) => [
      part("0.weight", 2 * n, 2 * n + 2),
      part("0.bias", n, n + 1),
    ]);
    return [hidden, part("2.weight"), part("2.bias")].flat(3);
  };
  const loss = ([a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, u = 0, v = 0, bias = 0]: number[]) =>
    Math.log1p(Math.exp(u * Math.tanh(a + b + c) + v * Math.tanh(d + e + f) + bias));
  const before = await weights();
  await app.press("Learn from this point");
  const [after, moves] = [await weights(), await writtenMoves(app)];

  expect(moves).toHaveLength(9);
  before.forEach((w, at) => {
    const slope = (loss(before.with(at, w + 1e-6)) - loss(before.with(at, w - 1e-6))) / 2e-6;
    const near = (value: number) => expect.closeTo(value, 2.9);
    expect(moves[at]).toEqual([near(w), 0.03, near(slope), near(w - 0.03 * slope)]);
    expect(after[at]).toBeCloseTo(w - 0.03 * slope, 6);
  });
  await expect(app.id("descent-summary")).toContainText("loss fell");
  const losses = [before, after].map((weights) => expect.closeTo(loss(weights), 2.9));
  expect(await app.numbers("descent-summary")).toEqual(losses);
  await app.press("Step");
  await expect(app.id("descent-sums")).toBeEmpty();
});

test("the sums check in a larger network, and a test point is not learnt", async ({ app }) => {
  await app.choose("Network");
  await app.choose("4 blobs");
  await app.press("Step");
  for (const rate of ["0.001", "0.3"]) {
    await app.select("rate", rate);
    await app.press("Learn from this point");
    expect(await writtenMoves(app)).toHaveLength(3 * 6 + 7 * 4 + 5 * 4);
  }
  await app.press("Layer 2, neuron 3");
  for (const row of await app.id("terms").locator("tr").allInnerTexts()) {
    const [value = 0, weight = 0, product] = numbersIn(row).slice(-4);
    expect(Number((value * weight).toPrecision(3))).toBe(product);
  }
  const [da = 0, slope = 0, dz] = await app.numbers("backward");
  expect(Number((da * slope).toPrecision(3))).toBe(dz);

  // The sixth point of a class is the first to be held out.
  await app.press("Next point", 20);
  await expect(app.id("descent-summary")).toContainText("held out for testing");
  await expect(app.id("descend")).toBeDisabled();
});
