// Where the diagram's tiles go.

import type { Place } from "../protocol.ts";

/** `x` and `y` are its top left corner. Its edges end at `in` and start at `out`. */
export type Tile = { x: number; y: number; size: number; in: Place; out: Place };

/** A wider layer is folded into several columns. */
const MOST_ROWS = 11;
const [SMALLEST, LARGEST] = [20, 64];
/** Between tiles, the least between layers, and at the left for the inputs' names. */
const [GAP, SPAN, NAMES] = [4, 30, 40];

/** The result is wider than the room only if the tiles would be too small to read. */
export function layOut(
  widths: number[],
  room: number,
  height: number,
): { width: number; layers: Tile[][] } {
  const blocks = widths.map((units) => {
    const columns = Math.ceil(units / MOST_ROWS);
    return { units, columns, rows: Math.ceil(units / columns) };
  });
  const spans = widths.length - 1;
  const fixed = NAMES + GAP + spans * Math.max(SPAN, (0.3 * room) / spans);
  const fitting = (room - fixed) / blocks.reduce((sum, { columns }) => sum + columns, 0) - GAP;
  const sizeOf = (rows: number) =>
    Math.floor(Math.max(SMALLEST, Math.min(LARGEST, fitting, (height - GAP) / rows - GAP)));
  const filled = blocks.reduce((sum, { columns, rows }) => sum + columns * (sizeOf(rows) + GAP), 0);
  const span = Math.max(SPAN, (room - NAMES - GAP - filled) / spans);

  let left = NAMES;
  const layers = blocks.map(({ units, columns, rows }) => {
    const size = sizeOf(rows);
    const pitch = columns > 1 ? size + GAP : Math.min(1.7 * size, (height - GAP) / rows);
    const [start, end] = [left, left + columns * (size + GAP) - GAP];
    left = end + GAP + span;
    return Array.from({ length: units }, (_, unit): Tile => {
      const [column, row] = [Math.floor(unit / rows), unit % rows];
      const middle = height / 2 + (row - (rows - 1) / 2) * pitch;
      // The tiles in a row share its two ends, each at a height of its own.
      const level = middle + size * ((column + 0.5) / columns - 0.5);
      const [x, y] = [Math.round(start + column * (size + GAP)), Math.round(middle - size / 2)];
      return { x, y, size, in: [start, level], out: [end, level] };
    });
  });
  return { width: Math.floor(left - span + GAP), layers };
}
