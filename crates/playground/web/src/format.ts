// Numbers and names, as the page writes them.

import type { Activation, Axis, Cloud, Design, Input, Place, Point, Progress } from "./protocol.ts";

export const INPUTS: Record<Input, string> = {
  x: "x",
  y: "y",
  xx: "x²",
  yy: "y²",
  xy: "xy",
  sinX: "sin πx",
  sinY: "sin πy",
};

export const ACTIVATIONS: Record<Activation, string> = {
  tanh: "tanh",
  relu: "ReLU",
  sigmoid: "sigmoid",
  gelu: "GELU",
  silu: "SiLU",
  leakyRelu: "LeakyReLU",
};

/** To three significant digits, unless told otherwise. */
export function number(value: number | undefined, digits = 3): string {
  // JSON has null for a number that overflowed.
  if (typeof value !== "number") return "∞";
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-4 && size < 10 ** Math.max(digits, 6));
  const text = plain
    ? `${Number(value.toPrecision(digits))}`
    : Number(value.toPrecision(digits)).toExponential();
  return text.replaceAll("-", "−");
}

/** A number in the few characters that a neuron's tile has room for. */
export function brief(value: number): string {
  const size = Math.abs(value);
  const plain = value.toFixed(size >= 9.95 ? 0 : size >= 0.995 ? 1 : 2).replace(/^(-?)0\./, "$1.");
  const text = size < 1e-9 ? "0" : size < 0.01 || size >= 1e4 ? value.toExponential(0) : plain;
  return text.replaceAll("-", "−");
}

export function count(value: number, noun?: string): string {
  const text = value.toLocaleString("en");
  return noun ? `${text} ${noun}${value === 1 ? "" : "s"}` : text;
}

/** Rounded down, so that 100% means all. */
export function percent(share: number): string {
  return `${Math.floor(share * 1000 + 1e-3) / 10}%`;
}

export function pair([x, y]: Place, digits = 3): string {
  return `(${number(x, digits)}, ${number(y, digits)})`;
}

export function placeOf(point: Point): Place {
  return [point.x, point.y];
}

export function isScaled(cloud: Cloud): boolean {
  return cloud.axes.some((axis) => axis.centre !== 0 || axis.scale !== 1);
}

/** A coordinate in the user's own units, without the digits that 32 bits make up. */
export function valueOn(axis: Axis, coordinate: number): number {
  const unit = 10 ** (Math.floor(Math.log10(axis.scale)) - 5);
  return Math.round((axis.centre + axis.scale * coordinate) / unit) * unit + 0;
}

export function className(cloud: Cloud, index: number): string {
  const name = cloud.classes[index] ?? "";
  return /^-?\d+$/.test(name) ? `class ${name}` : name;
}

/** An output is named for the class whose chance it gives. */
export function neuronName(design: Design, cloud: Cloud, layer: number, unit: number): string {
  if (layer === 0) return `Input ${sourceName(design, 1, unit)}`;
  if (layer <= design.hidden.length) return `Layer ${layer}, neuron ${unit + 1}`;
  return `Output for ${className(cloud, cloud.classes.length === 2 ? 1 : unit)}`;
}

/** Where one of the weights of a neuron in `layer` comes from. */
export function sourceName({ inputs }: Design, layer: number, at: number): string {
  return layer === 1 ? INPUTS[inputs[at] ?? "x"] : `neuron ${at + 1}`;
}

export function failureOf({ failure, now }: Progress, rate: number): string {
  const what = {
    diverged: "training diverged",
    dead: "the neurons died, giving every point the same answer,",
    lost: "training stayed worse than guessing",
  }[failure ?? "diverged"];
  const back =
    now.epoch === 0
      ? "No epoch helped, so the weights are back at epoch 0"
      : `The best weights are back: those after ${count(now.epoch, "epoch")}, with ${percent(now.train.accuracy)} right`;
  return `${what} at a learning rate of ${number(rate)}. ${back}. Lower the rate and play on`;
}
