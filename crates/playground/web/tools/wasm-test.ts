// Cargo's runner for the kernels' tests. On this target Rust cannot print, and a panic is a trap,
// so the tests say what they are doing through one imported function.

import { readFileSync } from "node:fs";

const module = new WebAssembly.Module(readFileSync(process.argv[2] ?? ""));
const said: string[] = [];
function report(address: number, length: number): void {
  const { buffer } = exports.memory as WebAssembly.Memory;
  said.push(new TextDecoder().decode(new Uint8Array(buffer, address, length)));
}

// The other imports are the system's random numbers, which seeded tests never ask for.
const imports: WebAssembly.Imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  const missing = () => {
    throw new Error(`a test called ${name}`);
  };
  imports[from] = { ...imports[from], [name]: from === "runner" ? report : missing };
}
const { exports } = new WebAssembly.Instance(module, imports);

try {
  const status = (exports.main as (count: number, list: number) => number)(0, 0);
  if (status !== 0) throw new Error(`the tests ended with status ${status}`);
} catch (error) {
  console.error(said.slice(-2).join("\n"));
  throw error;
}
for (const level of ["scalar", "simd128"]) {
  const checks = new Set(
    said.filter((line) => line.startsWith(level)).map((line) => line.split(" at ")[1]),
  );
  if (checks.size === 0) throw new Error(`no test ran at ${level}`);
  console.log(`${level}: ${checks.size} checks passed`);
}
