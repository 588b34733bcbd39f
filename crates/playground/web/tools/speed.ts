// Times the SIMD levels in Chromium, and then the page on the spiral.

import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { launchOptions, pageUrl } from "./browser.ts";

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage({ viewport: { width: 1366, height: 800 } });

const glue = `data:text/javascript;base64,${readFileSync("generated/engine.js", "base64")}`;
const wasm = readFileSync("generated/engine_bg.wasm", "base64");
const timings = await page.evaluate(
  async ({ glue, wasm }) => {
    const library: typeof import("../generated/engine.js") = await import(glue);
    await library.default({ module_or_path: `data:application/wasm;base64,${wasm}` });
    return [32, 256].map((batch) => {
      const steps = 32_000 / batch;
      const best = { batch, scalar: Infinity, simd128: Infinity };
      for (let round = 0; round < 10; round++) {
        for (const level of ["scalar", "simd128"] as const) {
          best[level] = Math.min(
            best[level],
            (1000 * library.timeSteps(level, batch, steps)) / steps,
          );
        }
      }
      return best;
    });
  },
  { glue, wasm },
);
for (const { batch, scalar, simd128 } of timings) {
  const [slow, fast, ratio] = [scalar, simd128, scalar / simd128].map((value) => value.toFixed(1));
  console.log(
    `2-32-32-1, batch ${batch}: scalar ${slow} µs a step, simd128 ${fast}: ${ratio} times`,
  );
}

const opened = performance.now();
await page.goto(pageUrl);
await page.locator("#main[aria-busy=false]").waitFor();
console.log(`the page is ready in ${(performance.now() - opened).toFixed(0)} ms`);

await page.getByRole("button", { name: "5. Spiral" }).click();
for (let start = 0; start < 5; start++) {
  await page.locator("#main[aria-busy=false]").waitFor();
  const { seconds, stall } = await page.evaluate(async () => {
    document.getElementById("play")?.click();
    const began = performance.now();
    let [then, stall] = [began, 0];
    while (document.querySelector("dd[title='Training accuracy']")?.textContent !== "100%") {
      await new Promise(requestAnimationFrame);
      stall = Math.max(stall, performance.now() - then);
      then = performance.now();
    }
    return { seconds: (then - began) / 1000, stall };
  });
  const test = await page.getByTitle("Test accuracy").textContent();
  console.log(
    `spiral: all training points right in ${seconds.toFixed(2)} s, test accuracy ${test}, longest frame ${stall.toFixed(0)} ms`,
  );
  await page.getByRole("button", { name: "Reset" }).click();
}
await browser.close();
