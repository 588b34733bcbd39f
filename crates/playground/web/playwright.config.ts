import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tools/browser.ts";

export default defineConfig({
  testDir: "tests",
  reporter: "list",
  forbidOnly: true,
  workers: 2,
  // The limits only turn a hang into a failure. `tools/speed.ts` measures time.
  timeout: 300_000,
  expect: { timeout: 100_000 },
  use: {
    viewport: { width: 1366, height: 800 },
    actionTimeout: 100_000,
    offline: true,
    launchOptions,
  },
});
