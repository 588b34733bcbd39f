// Bundles the page, its worker and the library in `generated/` into one file.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { buildSync } from "esbuild";

function bundle(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    charset: "utf8",
    target: ["chrome111", "firefox121", "safari16.4"],
    loader: { ".woff2": "dataurl", ".svg": "dataurl" },
    // The bindings use it only to fetch the library, which the worker is handed instead.
    define: { "import.meta.url": '""' },
  });
  return outputFiles[0]?.text ?? "";
}

const [, , out = "playground.html"] = process.argv;
const script = bundle("src/main.ts");
const fontLicence = readFileSync("node_modules/@fontsource-variable/inter/LICENSE", "utf8");
const wasm = deflateSync(readFileSync("generated/engine_bg.wasm"), { level: 9 });
const parts: Record<string, string> = {
  $HASH: `sha256-${createHash("sha256").update(script).digest("base64")}`,
  $ICON: `data:image/svg+xml;base64,${readFileSync("src/icon.svg", "base64")}`,
  "<!-- $STYLE -->": `<style>/* ${fontLicence} */${bundle("src/style/main.css")}</style>`,
  "<!-- $SCRIPTS -->": [
    `<script id="wasm" type="text/plain">${wasm.toString("base64")}</script>`,
    `<script id="worker" type="text/plain">${bundle("src/worker.ts")}</script>`,
    `<script>${script}</script>`,
  ].join("\n"),
};
const template = readFileSync("src/index.html", "utf8");
const page = template.replace(/<!-- \$\w+ -->|\$\w+/g, (mark) => parts[mark] ?? mark);
writeFileSync(out, page);
console.log(`${out}: ${(Buffer.byteLength(page) / 1e6).toFixed(2)} MB`);
