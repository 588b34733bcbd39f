// The one state that every view is drawn from, and that Undo and a reload bring back.

import type { Cloud, Columns, Data, Focus, Own, Reading, Setup, View } from "./protocol.ts";

export type Pace = "slow" | "normal" | "fast";
/** A number is the class that the brush draws. */
export type Tool = "select" | "erase" | number;

export type OpenFile = {
  name: string;
  /** Its bytes, as `pack` gives them. Those of a large file do not outlast a reload. */
  packed: string | null;
  reading: Reading;
  columns: Columns;
  /** How many rows were left out for a gap. */
  incomplete: number;
  /** Whether points have been drawn or erased since. */
  edited: boolean;
};

export type State = {
  view: View;
  setup: Setup;
  /** The user's own points, while other data is on the plane. */
  aside: Record<Own, Cloud | null>;
  /** Where the points of the source `file` came from, unless that was a link. */
  file: OpenFile | null;
  tool: Tool;
  focus: Focus;
  pace: Pace;
};

/** `learnt` is the worker's account of both models. */
export type Snapshot = { state: State; learnt: string };

export const BLANK: Cloud = {
  points: [],
  classes: ["0", "1"],
  axes: [
    { name: "x", centre: 0, scale: 1 },
    { name: "y", centre: 0, scale: 1 },
  ],
  window: { centre: [0, 0], radius: 1.2 },
};

export function firstState(view: View, setup: Setup): State {
  const focus: Focus = { point: 0, edges: "weights", neuron: [1, 0] };
  const aside = { drawn: null, file: null };
  return { view, setup, aside, file: null, tool: "select", focus, pace: "normal" };
}

/** A copy to edit. Clouds and files are large, so they are shared: replace them whole. */
export function draftOf(state: State): State {
  const { data, ...settings } = state.setup;
  const setup = { data: { ...data }, ...structuredClone(settings) };
  return { ...state, setup, aside: { ...state.aside }, focus: { ...state.focus } };
}

/** Whether two states differ in nothing that is worth a step of Undo. */
export function isSameWork(a: State, b: State): boolean {
  return a.view === b.view && a.file === b.file && isSame(a.setup, b.setup);
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function ownPoints({ setup, aside }: State, source: Own): Cloud | null {
  return setup.data.source === source ? setup.data.own : aside[source];
}

/** Puts other data on the plane, the user's own points aside, and the brush down. */
export function showData(state: State, data: Partial<Data> & Pick<Data, "source" | "own">): void {
  for (const source of ["drawn", "file"] as const) {
    state.aside[source] = source === data.source ? null : ownPoints(state, source);
  }
  Object.assign(state.setup.data, data);
  state.tool = "select";
}

/** The same for a lesson's or a link's whole set-up. */
export function showSetup(state: State, view: View, { data, ...settings }: Setup): void {
  showData(state, data);
  Object.assign(state.setup, structuredClone(settings));
  state.view = view;
}

/** Lets go of a neuron, a point or a class that is no longer there. */
export function fitToCloud(state: State, { classes, points }: Cloud): void {
  const { focus, setup, tool } = state;
  const { inputs, hidden } = setup.design;
  const widths = [inputs.length, ...hidden, classes.length === 2 ? 1 : classes.length];
  if (focus.neuron[1] >= (widths[focus.neuron[0]] ?? 0)) focus.neuron = [1, 0];
  if (focus.point >= points.length) focus.point = 0;
  if (typeof tool === "number" && tool >= classes.length) state.tool = "select";
}
