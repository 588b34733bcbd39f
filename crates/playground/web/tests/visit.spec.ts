import { statSync } from "node:fs";
import { pagePath } from "../tools/browser.ts";
import { expect, test } from "./playground.ts";

test("the file is under 4 MB", () => {
  expect(statSync(pagePath).size).toBeLessThan(4e6);
});

test("it opens on step 1, and each step of the path does what it says", async ({ app }) => {
  await expect(app.id("lesson-title")).toHaveText("One line is enough for AND.");
  await expect(app.id("lesson-text")).toContainText("“fires”, which is to answer 1");
  await app.select("pace", "Fastest");
  await app.press("Play");
  await expect(app.id("rule-status")).toContainText("every point is right");
  await app.press("Next: XOR");
  await expect(app.id("verdict-headline")).toHaveText("No. No line can split them.");
  for (const lesson of ["Hidden layer", "Extra inputs", "Spiral"]) {
    await app.press(`Next: ${lesson}`);
    await expect(app.figure("Epoch")).toHaveText("0");
    await expect(app.figure("Training accuracy")).not.toHaveText("100%");
    await app.solve();
  }
  await app.press("Play");
  await expect(app.figure("Test accuracy")).toHaveText(/^(9[6-9]|100)/);
});

test("the keyboard alone draws, trains and walks the neurons", async ({ app, page }) => {
  const keys = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
    await app.settle();
  };
  await page.getByRole("radio", { name: "Spirals" }).focus();
  await keys("ArrowRight");
  await app.id("plane").focus();
  await keys("Enter", "Tab", "ArrowRight", "Shift+Tab", "ArrowUp", "ArrowUp", "Enter");
  await expect(app.id("census")).toHaveText("2 points");
  await expect(app.id("verdict-headline")).toHaveText("Yes. A line splits them.");

  await page.getByRole("radio", { name: "Perceptron" }).focus();
  await keys("ArrowRight", "Tab", "Tab", "Enter");
  await expect(app.figure("Epoch")).toHaveText("1");
  await page.getByRole("button", { name: "Layer 1, neuron 1" }).focus();
  await keys("ArrowRight");
  await keys("ArrowDown");
  await expect(app.id("neuron-name")).toHaveText("Layer 2, neuron 2");
});

test("the pictures follow the dark theme, and classes differ in shape", async ({ app, page }) => {
  const light = await app.picture("points");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(() => app.picture("points")).not.toBe(light);
  await app.press("Add a class", 6);
  const shapes = await page
    .locator(".glyph")
    .evaluateAll((all) => all.map((one) => one.style.clipPath));
  expect(new Set(shapes).size).toBe(8);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("every view fits the width, and a finger draws", async ({ app, page }) => {
    for (const lesson of ["1. AND", "2. XOR", "3. Hidden layer", "4. Extra inputs", "5. Spiral"]) {
      await page.getByRole("button", { name: lesson }).tap();
      await app.settle();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
    await page.getByRole("radio", { name: "Draw" }).tap();
    await app.id("plane").tap({ position: { x: 80, y: 200 } });
    await page.getByRole("radio", { name: "class 1" }).tap();
    await app.id("plane").tap({ position: { x: 240, y: 200 } });
    await expect(app.id("census")).toHaveText("2 points");
    await app.solve();
  });

  test("the plane stays put, with the verdict and the data beside it", async ({ app, page }) => {
    const top = (id: string) =>
      app.id(id).evaluate((element) => element.getBoundingClientRect().top + scrollY);
    const start = await top("plane");
    for (const lesson of ["2. XOR", "1. AND"]) {
      await app.press(lesson);
      expect(await top("plane")).toBe(start);
    }
    await app.choose("class 1");
    await app.id("plane").evaluate((plane) => plane.scrollIntoView({ block: "center" }));
    await app.click(0.1, 0.9);
    await expect(app.id("lesson-title")).toHaveText("Your own experiment.");
    expect(await top("plane")).toBe(start);
    await expect(app.id("plane-verdict")).toContainText("No line");
    await expect(app.id("plane-verdict")).toBeInViewport({ ratio: 1 });
    for (const view of ["Perceptron", "Network"]) {
      await app.choose(view);
      const apart = (await top("open")) - (await top("plane"));
      expect(apart).toBeLessThan(page.viewportSize()?.height ?? 0);
    }
  });
});
