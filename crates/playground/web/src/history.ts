// Past states: those for Undo and Redo, and the one that the tab keeps for a reload.

import type { Snapshot } from "./state.ts";

/** The oldest steps are forgotten past either: their number, or the characters of their weights. */
const [MOST_STEPS, MOST_LEARNT] = [300, 100e6];
/** The number changes with the form of a snapshot. */
const KEY = "tealight playground 1";
/** A tab has room for about five million characters, and the points and weights come first. */
const MOST_PACKED = 2e6;

export class History {
  undo: Snapshot[] = [];
  redo: Snapshot[] = [];

  /** Marks a state as one to come back to. */
  remember(past: Snapshot): void {
    this.undo.push(past);
    this.redo = [];
    const size = () => this.undo.reduce((sum, { learnt }) => sum + learnt.length, 0);
    while (this.undo.length > MOST_STEPS || size() > MOST_LEARNT) this.undo.shift();
  }
}

/** Answers whether the browser had room, and allowed it. */
export function keep({ state, learnt }: Snapshot): boolean {
  const { file } = state;
  const whole = (file?.packed?.length ?? 0) <= MOST_PACKED ? [state] : [];
  for (const kept of [...whole, { ...state, file: file && { ...file, packed: null } }]) {
    try {
      // A reload must not bring back older work in the place of this.
      sessionStorage.removeItem(KEY);
      sessionStorage.setItem(KEY, JSON.stringify({ state: kept, learnt }));
      return true;
    } catch {}
  }
  return false;
}

export function kept(): Snapshot | null {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  } catch {
    return null;
  }
}
