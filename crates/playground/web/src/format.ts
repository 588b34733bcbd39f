// Numbers and names, as the page writes them.

import type { Activation, Axis, Cloud, Input, Place, Point } from "./protocol.ts";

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
  const text = plain ? `${Number(value.toPrecision(digits))}` : value.toExponential(1);
  return text.replaceAll("-", "−");
}

/** A number that follows an operator. */
export function operand(value: number | undefined): string {
  return value !== undefined && value < 0 ? `(${number(value)})` : number(value);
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

/** A coordinate in the user's own units. */
export function valueOn(axis: Axis, coordinate: number): number {
  return axis.centre + axis.scale * coordinate;
}

export function className(cloud: Cloud, index: number): string {
  const name = cloud.classes[index] ?? "";
  return /^-?\d+$/.test(name) ? `class ${name}` : name;
}
