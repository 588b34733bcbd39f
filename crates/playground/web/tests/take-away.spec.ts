import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, fruit, type Playground, test } from "./playground.ts";

function run(folder: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 26 });
}

/** The library that the workspace's examples link to, so that Candle is not built again. */
function nativeLibrary(): string {
  const lines = run(
    "../../..",
    "cargo",
    "build",
    "-q",
    "--example=xor_mlp",
    "--message-format=json",
  );
  const messages = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { filenames } = messages.find(({ target }) => target?.name === "tealight");
  return filenames.find((name: string) => name.endsWith(".rlib"));
}

/** Runs the two programs as the page lets them be downloaded, on the file that it gives. */
async function expectProgramsToAgree(app: Playground): Promise<void> {
  const { name, weights, answers } = await app.takeAway();
  const [folder, library] = [test.info().outputPath(), nativeLibrary()];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), weights);
  await app.press("Take it away");
  const rust = await app.download("download-rust");
  await app.choose("PyTorch");
  const python = await app.download("download-python");
  for (const { name, content } of [rust, python]) writeFileSync(join(folder, name), content);
  expect(`${rust.content}`).toContain(`src/${rust.name}, put ${name} beside Cargo.toml`);
  expect(`${python.content}`).toContain(`#   python ${python.name}\n`);
  const flags = ["--edition=2024", "-Dwarnings", "-Cstrip=debuginfo", `-L${dirname(library)}`];
  run(folder, "rustc", "main.rs", `--extern=tealight=${library}`, ...flags);

  expect(answers).toHaveLength(4);
  expect(new Set(answers.map(String)).size).toBeGreaterThan(1);
  // Each side rounds to four places.
  const close = answers.map((row) => row.map((answer) => expect.closeTo(answer, 3.5)));
  for (const output of [run(folder, "./main"), run(folder, "python", python.name)]) {
    const printed = output.trim().split("\n");
    expect(printed.map((line) => JSON.parse(line.slice(line.lastIndexOf("["))))).toEqual(close);
  }
}

test("the spiral's weights give the page's answers in tealight and PyTorch", async ({ app }) => {
  await app.press("5. Spiral");
  await app.press("Step", 9);
  await expectProgramsToAgree(app);
});

test("so do those for a file, with three classes, odd names and every input", async ({ app }) => {
  await app.choose("Network");
  await app.open(
    "fruit.csv",
    fruit().replaceAll("Pear", '"two\nlines $POINTS"').replace("mass", "maß \\"),
  );
  for (const input of ["x²", "y²", "xy", "sin πx", "sin πy"]) await app.toggle(input);
  await app.select("activation", "GELU");
  await app.press("Step", 3);
  await expectProgramsToAgree(app);
});

test("so do the perceptron's", async ({ app }) => {
  await app.press("1. AND");
  await app.select("pace", "Fastest");
  await app.press("Play");
  await expect(app.id("rule-status")).toContainText("Done");
  await expectProgramsToAgree(app);
});

test("a link restores the points, the settings and the starting weights", async ({ app, page }) => {
  await app.choose("Network");
  await app.open("fruit.csv", fruit());
  await app.select("optimizer", "RMSprop");
  await app.toggle("xy");
  await app.press("Reset");
  await app.press("Step", 2);
  const before = await app.takeAway();
  await app.press("1. AND");
  await page.goto("about:blank");
  await page.goto(before.link);
  await expect(app.id("optimizer")).toHaveValue("rmsProp");
  await app.press("Step", 2);
  const after = await app.takeAway();
  expect([after.answers, after.rust]).toEqual([before.answers, before.rust]);
});
