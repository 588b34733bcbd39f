// Random walks through the page. After each action its parts agree, and Undo takes it back whole.

import {
  birds,
  contentsOf,
  expect,
  fruit,
  type Link,
  linkWith,
  type Playground,
  test,
} from "./playground.ts";

const ACTIONS = 30;
const FILES = {
  "fruit.csv": fruit(),
  "birds.csv": birds(["Adelie", "Gentoo"]),
  "adelie.csv": birds(["Adelie"]),
  "letter.txt": "Dear reader",
};
/** What each lesson's words take for granted. */
const LESSONS: Record<string, string> = {
  "One line is enough for AND.": "perceptron and 0",
  "No line can split XOR.": "perceptron xor 0",
  "A hidden layer bends the plane.": "network xor 0 x,y 2",
  "The right inputs can do the bending.": "network circles 0.07 xx,yy ",
  "More neurons find the features themselves.": "network spirals 0.02 x,y 16,16",
};

type Pick = <T>(choices: readonly T[]) => T;

/** Each action that is possible where its control is, with a name for the report. */
function actionsOn(app: Playground, pick: Pick): [string, string, () => Promise<void>][] {
  const lesson = pick(["1. AND", "2. XOR", "3. Hidden layer", "4. Extra inputs", "5. Spiral"]);
  const source = pick(["XOR", "Moons", "4 blobs", "Spirals", "Draw", "File"]);
  const [name, content] = pick(Object.entries(FILES));
  const [view, rate] = [pick(["Perceptron", "Network"]), pick(["0.01", "0.3", "100"])];
  const [x, y] = [pick([0.2, 0.35, 0.5, 0.8]), pick([0.2, 0.5, 0.65, 0.8])];
  const link = linkWith(pick(["perceptron", "network"] as const), [
    [x, y, 0],
    [-y, x, 1],
  ]);
  link.setup.data.source = pick(["drawn", "file"] as const);
  const [role, index] = [pick(["x", "y", "label"]), pick([0, 1, 2])];
  const column = async () => {
    await app.id(`column-${role}`).selectOption({ index });
    await app.settle();
  };
  const play = async () => {
    await app.press("Play");
    await app.press("Take it away");
    await app.press("Close");
  };
  return [
    ["path", lesson, () => app.press(lesson)],
    ["sources", source, () => app.choose(source)],
    ["open", name, () => app.open(name, content)],
    ["open", name, () => app.open(name, content)],
    ["views", view, () => app.choose(view)],
    ["main", "a link", () => app.paste(link)],
    ["plane", `a click at ${x}, ${y}`, () => app.click(x, y)],
    ["plane", `a click at ${y}, ${x}`, () => app.click(y, x)],
    ["column-x", `column ${index} for ${role}`, column],
    ["noise", "noise", () => app.fill("Noise", `${x / 2.5}`.slice(0, 4))],
    ["share", "the test share", () => app.fill("Test share", "0.4")],
    ["rate", `rate ${rate}`, () => app.select("rate", rate)],
    ["add-layer", "a layer", () => app.press("Add a layer")],
    ["add-class", "a class", () => app.press("Add a class")],
    ["clear", "Clear", () => app.press("Clear")],
    ["reset", "Reset", () => app.press("Reset")],
    ["step", "Step", () => app.press("Step")],
    ["step", "Step", () => app.press("Step")],
    ["play", "Play", play],
    ["descend", "one step", () => app.press("Learn from this point")],
  ];
}

/** All that can be seen or taken away, the weights included. */
async function everything(app: Playground) {
  const seen = await app.seen();
  if (await app.id("play").isEnabled()) {
    const { link, weights } = await app.takeAway();
    return { seen, link: contentsOf(link), weights: weights.toString("base64") };
  }
  await app.press("Take it away");
  await expect(app.id("takeaway")).toBeVisible();
  const link = contentsOf(await app.id("link").inputValue());
  await app.press("Close");
  return { seen, link };
}

async function expectAgreement(app: Playground, { view, setup }: Link): Promise<void> {
  const { data, design } = setup;
  const shape = view === "network" ? ` ${design.inputs} ${design.hidden}` : "";
  const title = await app.id("lesson-title").innerText();
  if (title !== "Your own experiment.") {
    expect(`${view} ${data.source} ${data.noise}${shape}`).toBe(LESSONS[title]);
  }
  await expect(app.id("sources").locator(":checked")).toHaveValue(data.source);

  const [trained = 0, held = 0] = await app.numbers("census");
  const plane = (await app.id("points").getAttribute("aria-label")) ?? "";
  expect(Number.parseInt(plane, 10)).toBe(data.own?.points.length ?? trained + held);
  expect(Number.parseInt(plane, 10)).toBe(trained + held);
  if (await app.id("file-panel").isVisible()) {
    const value = (role: string) => app.id(`column-${role}`).inputValue();
    expect(plane).toContain(`with ${await value("x")} across and ${await value("y")} up`);
    const table = FILES[(await app.id("file-name").innerText()) as keyof typeof FILES];
    const [header = [], first = []] = table
      .split(/\r?\n/)
      .map((line) => line.split(line.includes(";") ? ";" : ","));
    expect(header).toContain(await value("x"));
    expect(data.own?.classes).toContain(first[header.indexOf(await value("label"))]);
  }
}

for (const seed of [1, 2]) {
  test(`random actions, from seed ${seed}`, async ({ app }) => {
    let state = 7919 * seed;
    const pick: Pick = (choices) => {
      state = (state * 48271) % 2147483647;
      return choices[state % choices.length] as (typeof choices)[number];
    };
    let [done, undone] = [0, 0];
    while (done < ACTIONS) {
      const [control, name, act] = pick(actionsOn(app, pick));
      if (!(await app.id(control).isVisible()) || !(await app.id(control).isEnabled())) continue;
      if (control === "plane")
        await app
          .id("tools")
          .getByRole("radio")
          .nth(pick([1, 2, -1]))
          .click();
      await app.settle();
      await test.step(`${++done}. ${name}`, async () => {
        const before = await everything(app);
        await act();
        const after = await everything(app);
        await expectAgreement(app, after.link);
        // An action that was refused, or that only chose a tool, is no step of Undo.
        const work = ({ link, weights, seen }: typeof before) =>
          JSON.stringify([link, weights, seen.figures, seen["data-card"]]);
        if (work(after) === work(before)) return;
        await app.press("Undo");
        expect(await everything(app)).toEqual(before);
        await app.press("Redo");
        expect(await everything(app)).toEqual(after);
        undone++;
      });
    }
    expect(undone).toBeGreaterThan(ACTIONS / 2);
  });
}
