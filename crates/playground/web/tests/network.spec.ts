import { expect, tensorsIn, test } from "./playground.ts";

test("a point's values and gradients are those of the formula", async ({ app }) => {
  await app.press("3. Hidden layer");
  await app.press("Step", 3);
  await app.click(0.95, 0.05);
  await expect(app.id("probe-summary")).toContainText("(1, 1) is class 0");
  const tensors = tensorsIn((await app.takeAway()).weights);
  const [w = [], b = [], v = [], c = []] = ["0.weight", "0.bias", "2.weight", "2.bias"].map(
    (name) => tensors[name],
  );
  const at = (list: number[], index: number) => list[index] ?? Number.NaN;
  const z = (unit: number) => at(w, 2 * unit) + at(w, 2 * unit + 1) + at(b, unit);
  const output = (a: number) => at(v, 0) * Math.tanh(z(0)) + at(v, 1) * a + at(c, 0);
  const loss = (a: number) => Math.log1p(Math.exp(output(a)));
  const slope = (f: (x: number) => number, x: number) => (f(x + 1e-6) - f(x - 1e-6)) / 2e-6;
  const a = Math.tanh(z(1));
  const dz = slope((z) => loss(Math.tanh(z)), z(1));
  const shows = async (id: string, expected: number[]) => {
    const shown = (await app.numbers(id)).slice(-expected.length);
    expect(shown.map((value, index) => value / at(expected, index))).toEqual(
      expected.map(() => expect.closeTo(1, 1.9)),
    );
  };

  await app.press("Layer 1, neuron 2");
  await shows("probe-summary", [loss(a)]);
  await shows("forward", [z(1), a]);
  await shows("backward", [slope(loss, a), slope(Math.tanh, z(1)), dz]);
  await shows(
    "terms",
    [at(w, 2), at(w, 3), at(b, 1)].flatMap((weight) => [1, weight, weight, dz]),
  );
  await app.press("Input x");
  const first = slope(
    (z) => Math.log1p(Math.exp(at(v, 0) * Math.tanh(z) + at(v, 1) * a + at(c, 0))),
    z(0),
  );
  await shows("backward", [first * at(w, 0) + dz * at(w, 2)]);

  const edges = new Set<string>();
  for (const name of ["Forward", "Backward", "Weights"]) {
    await app.choose(name);
    edges.add(await app.picture("wires"));
  }
  expect(edges.size).toBe(3);
});

test("a step moves every picture, and reset starts again", async ({ app }) => {
  await app.choose("Network");
  await app.choose("Moons");
  const ids = ["ground", "wires", "curves", "unfolding", "neuron-map"];
  const before = await Promise.all(ids.map((id) => app.picture(id)));
  const [first = 0] = await app.numbers("test-loss");
  await app.press("Step", 3);
  await expect(app.figure("Epoch")).toHaveText("3");
  expect((await app.numbers("test-loss"))[0]).toBeLessThan(first);
  for (const [at, id] of ids.entries()) expect(await app.picture(id), id).not.toBe(before[at]);
  await app.press("Reset");
  await expect(app.figure("Epoch")).toHaveText("0");
});

test("every setting changes what an epoch learns", async ({ app }) => {
  await app.choose("Network");
  await app.choose("Moons");
  const results = new Set<string>();
  const changes = [
    async () => {},
    () => app.select("rate", "0.01"),
    () => app.select("batch", "8"),
    () => app.select("decay", "0.1"),
    ...["SGD", "Momentum", "RMSprop", "AdamW"].map((name) => () => app.select("optimizer", name)),
    ...["ReLU", "sigmoid", "GELU", "SiLU", "LeakyReLU"].map(
      (name) => () => app.select("activation", name),
    ),
    () => app.toggle("xy"),
    () => app.press("Add a layer"),
    () => app.fill("Neurons in layer 1", "9"),
    () => app.press("Remove a layer", 2),
  ];
  for (const change of changes) {
    await change();
    // Other data and back gives the same starting weights again.
    await app.choose("AND");
    await app.choose("Moons");
    await app.press("Step");
    results.add(await app.picture("ground"));
  }
  expect(results.size).toBe(changes.length);
});

test("the controls act while it trains, and training goes on", async ({ app }) => {
  await app.press("5. Spiral");
  await app.select("pace", "Fastest");
  await app.press("Play");
  const epoch = async () => Number((await app.figure("Epoch").innerText()).replaceAll(",", ""));
  await expect.poll(epoch).toBeGreaterThan(20);
  await app.press("Layer 2, neuron 7");
  await expect(app.id("neuron-name")).toHaveText("Layer 2, neuron 7");
  const before = await epoch();
  await app.select("rate", "0.003");
  expect(await epoch()).toBeGreaterThanOrEqual(before);
  await expect.poll(epoch).toBeGreaterThan(before + 20);
  await app.press("Pause");
  const paused = await epoch();
  await app.press("Step");
  expect(await epoch()).toBe(paused + 1);
});
