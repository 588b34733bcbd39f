import { birds, expect, fruit, linkWith, type Playground, test } from "./playground.ts";

const chosen = (app: Playground) =>
  Promise.all(["x", "y", "label"].map((role) => app.id(`column-${role}`).inputValue()));

test("a file's columns are guessed and can be chosen", async ({ app }) => {
  await app.choose("Network");
  await app.open("fruit.csv", fruit());
  await expect(app.id("column-label")).toHaveValue("kind");
  await expect(app.id("file-note")).toHaveText("Left out 1 row with a gap.");
  await expect(app.id("probe-summary")).toContainText("(180, 6) is Pear");
  await app.press("Next point");
  await app.select("column-x", "crate");
  await expect(app.id("probe-summary")).toContainText("(0, 4) is Plum");
  await app.select("column-x", "mass");
  await app.solve();
});

test("a file in another encoding is offered the menu that reads it", async ({ app, page }) => {
  await app.open("latin.csv", Buffer.from(fruit().replaceAll("Pear", "Pêche"), "latin1"));
  await expect(app.message).toContainText("Encoding");
  await expect(app.message).not.toContainText("--");
  await app.select("retry-encoding", "windows-1252");
  await expect(page.getByRole("radio", { name: "Pêche" })).toBeAttached();
  await expect(app.id("encoding")).toHaveValue("windows-1252");
});

test("a picture is called one, and is offered no encoding", async ({ app, page }) => {
  for (const type of ["png", "jpeg"] as const) {
    await app.open("holiday", await page.screenshot({ type }));
    await expect(app.message).toContainText("it is a picture, not a table");
    await expect(app.id("retry")).toBeHidden();
  }
});

test("a first row of numbers is data, unless the user says otherwise", async ({ app }) => {
  await app.open("years.csv", "2019,2020,a\n1,2,a\n3,5,b\n4,1,b\n");
  await expect(app.id("census")).toHaveText("4 points");
  await expect(app.id("file-note")).toContainText("looks like data");
  await app.id("reading").getByText("How to read it").click();
  await app.select("header", "First row");
  await expect(app.id("census")).toHaveText("3 points");
  await expect(app.id("column-x")).toHaveValue("2019");
});

test("so is one that repeats a value", async ({ app }) => {
  await app.open("xor.csv", "0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
  expect(await chosen(app)).toEqual(["1", "2", "3"]);
  await expect(app.id("census")).toHaveText("4 points");
  await expect(app.id("verdict-headline")).toContainText("No.");
});

test("a header as R writes it, one cell short, is still a header", async ({ app }) => {
  await app.open(
    "r.txt",
    '"a"\t"b"\t"kind"\n"1"\t0.5\t3\t"p"\n"2"\t0.7\t2.5\t"q"\n"3"\t0.1\t4\t"p"\n',
  );
  expect(await chosen(app)).toEqual(["a", "b", "kind"]);
});

test("a row counter is not taken for an axis", async ({ app }) => {
  const [, ...rows] = birds(["Adelie", "Gentoo"]).split("\n");
  for (const [name, counter] of [
    ["", (n: number) => n],
    ["nr", (n: number) => 1 + ((n * 7) % 30)],
    ["BirdId", (n: number) => 1000 + 37 * n],
  ] as const) {
    const lines = rows.map((row, n) => `${counter(n)},${row}`);
    await app.open(`${name}.csv`, [`${name},species,island,bill,depth,year`, ...lines].join("\n"));
    await expect(app.id("file-name")).toHaveText(`${name}.csv`);
    expect(await chosen(app)).toEqual(["bill", "depth", "species"]);
  }
  await app.open("ids.csv", "id,mass,kind\n1,2.5,a\n2,3.5,b\n");
  await expect(app.id("file-note")).toHaveText("“id” seems only to number the rows.");
});

test("long names that start alike still differ", async ({ app }) => {
  const long = (end: string) => `measurement of the whole specimen as it was received ${end}`;
  const kind = (end: string) =>
    `Pygoscelis of the southern colony ${end} in the survey of the year`;
  const table = birds([kind("A"), kind("B")]).replace("bill,depth", `${long("1")},${long("2")}`);
  await app.open("long.csv", table);
  for (const css of ["#column-x option", "#positive option", "#brushes span"]) {
    const names = await app.page.locator(css).allTextContents();
    expect(new Set(names.map((name) => name.slice(0, 20))).size, css).toBe(names.length);
    expect(Math.max(...names.map((name) => name.length)), css).toBeLessThanOrEqual(20);
  }
});

test("a label of one class gets a message, and the work is untouched", async ({ app }) => {
  await app.press("5. Spiral");
  await app.press("Step", 2);
  const before = [await app.seen(), await app.takeAway()];
  await app.open("alive.csv", "age,sex,fare,alive\n22,m,7.25,1\n38,f,71.3,1\n26,f,7.9,1\n");
  await expect(app.message).toContainText('column "alive" has one class only');
  await app.open("adelie.csv", birds(["Adelie"]));
  await expect(app.message).toContainText('column "species" has one class only, "Adelie"');
  expect([await app.seen(), await app.takeAway()]).toEqual(before);

  await app.open("adelie.csv", birds(["Adelie"]));
  await app.select("retry-column-label", "island");
  expect(await chosen(app)).toEqual(["bill", "depth", "island"]);
});

test("the panel is about the points on the plane, whatever has happened", async ({ app }) => {
  const agree = async () => {
    await expect(app.id("file-name")).toHaveText("fruit.csv");
    expect(await chosen(app)).toEqual(["mass", "width", "kind"]);
    await expect(app.id("points")).toHaveAccessibleName("60 points, with mass across and width up");
  };
  await app.open("fruit.csv", fruit());
  await app.open("birds.csv", birds(["Adelie", "Gentoo"]));
  await app.press("Undo");
  await agree();
  await app.open("adelie.csv", birds(["Adelie"]));
  await agree();
  await app.select("column-label", "crate");
  await expect(app.message).toContainText("20 classes");
  await agree();

  const link = linkWith("perceptron", [
    [0, 0, 0],
    [1, 1, 1],
  ]);
  link.setup.data.source = "file";
  await app.paste(link);
  await expect(app.id("file-panel")).toBeHidden();
  await app.press("Undo");
  await app.select("column-y", "crate");
  await expect(app.id("points")).toHaveAccessibleName("60 points, with mass across and crate up");
  await app.press("Undo", 2);
  await expect(app.id("file-panel")).toBeHidden();
});

test("another label starts the network again, and a setting does not", async ({ app }) => {
  await app.choose("Network");
  await app.open("gates.csv", "a,b,and,xor\n0,0,0,0\n0,1,0,1\n1,0,0,1\n1,1,1,0\n");
  await app.press("Step");
  await app.id("reading").getByText("How to read it").click();
  await app.select("delimiter", "Comma");
  await expect(app.figure("Epoch")).toHaveText("1");
  await app.select("column-label", "and");
  await expect(app.figure("Epoch")).toHaveText("0");
});

test("a reading setting keeps the chosen columns", async ({ app }) => {
  await app.open("birds.csv", birds(["Adelie", "Gentoo"]));
  await app.select("column-x", "year");
  await app.select("column-label", "island");
  await app.id("reading").getByText("How to read it").click();
  await app.select("delimiter", "Comma");
  await app.select("encoding", "windows-1252");
  expect(await chosen(app)).toEqual(["year", "depth", "island"]);
});
