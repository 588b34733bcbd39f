// Sums that are written so that they check by hand.

import { number } from "./format.ts";

export function toPlaces(value: number, places: number): number {
  return Number(value.toFixed(places)) + 0;
}

export function toDigits(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}

/** A number that is already rounded, with all its digits. */
export function exact(value: number): string {
  return `${toDigits(value, 12)}`.replaceAll("-", "−");
}

/** The same, after an operator. */
export function operand(value: number): string {
  return value < 0 ? `(${exact(value)})` : exact(value);
}

/** The operands with the fewest digits from which `work` gives `result` as the page writes it. */
export function operandsFor<T extends number[]>(
  operands: [...T],
  work: (...operands: T) => number,
  result: number,
): T {
  // JSON has null for a number that overflowed.
  const rounded = (digits: number) => operands.map((value) => toDigits(+value, digits)) as T;
  const tries = [3, 4, 5, 6, 7, 8].map(rounded);
  return tries.find((tried) => number(work(...tried)) === number(result)) ?? rounded(4);
}
