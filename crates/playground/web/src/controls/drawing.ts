// Choosing, drawing and erasing points on the plane.

import type { App } from "../app.ts";
import { byId, check, chip, onChange, say } from "../dom.ts";
import { className } from "../format.ts";
import { shortened } from "../names.ts";
import { glyph } from "../paint.ts";
import type { Cloud, Place } from "../protocol.ts";
import type { State } from "../state.ts";
import { followKeys, followPointer } from "./pointer.ts";

/** How far the eraser reaches for the nearest point, as a share of the plane's width. */
const REACH = 0.04;
/** As many characters as a brush shows. */
const BRUSH_WIDTH = 20;

export function drawingControls(app: App): void {
  const [plane, tools] = [byId("plane"), byId("tools")];
  /** An earlier spot of the same stroke may not have reached the scene yet. */
  const cloudOf = (state: State) => state.setup.data.own ?? app.scene.cloud;
  const change = (edit: (state: State, cloud: Cloud) => void, gesture?: symbol) =>
    app.change((state) => edit(state, cloudOf(state)), { gesture });

  onChange(tools, (tool) =>
    change((state) => (state.tool = tool === "select" || tool === "erase" ? tool : Number(tool))),
  );
  byId("clear").onclick = () =>
    change((state, cloud) => {
      if (cloud.points.length > 0) replace(state, { ...cloud, points: [] });
      state.tool = 0;
    });
  byId("add-class").onclick = () =>
    change((state, cloud) => {
      let name = cloud.classes.length;
      while (cloud.classes.includes(`${name}`)) name++;
      replace(state, { ...cloud, classes: [...cloud.classes, `${name}`] });
      state.tool = cloud.classes.length;
    });
  for (const follow of [followPointer, followKeys]) {
    follow(plane, (spot, stroke) => change((state, cloud) => useTool(state, cloud, spot), stroke));
  }

  let shown = "";
  app.on("setup", () => {
    const [{ tool }, { cloud }] = [app.state, app.scene];
    if (shown !== JSON.stringify(cloud.classes)) {
      shown = JSON.stringify(cloud.classes);
      const names = cloud.classes.map((_, at) => className(cloud, at));
      const brush = (name: string, at: number) =>
        Object.assign(chip("radio", "tool", `${at}`, glyph(at), name), { title: names[at] });
      byId("brushes").replaceChildren(...shortened(names, BRUSH_WIDTH).map(brush));
    }
    plane.dataset.tool = typeof tool === "number" ? "draw" : tool;
    check(tools, `${tool}`);
  });
}

function useTool(state: State, cloud: Cloud, spot: Place): void {
  const [{ tool, focus }, { points, window }] = [state, cloud];
  const round = (value: number) => Math.round(1000 * value) / 1000;
  const x = round(window.centre[0] + window.radius * (2 * spot[0] - 1));
  const y = round(window.centre[1] - window.radius * (2 * spot[1] - 1));
  const distances = points.map((point) => Math.hypot(point.x - x, point.y - y));
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  const nearest = distances.indexOf(least);
  if (typeof tool === "number") {
    replace(state, { ...cloud, points: [...points, { x, y, class: tool, turn: 0 }] });
  } else if (tool === "select") {
    focus.point = Math.max(0, nearest);
  } else if (least <= 2 * REACH * window.radius) {
    replace(state, { ...cloud, points: points.toSpliced(nearest, 1) });
    if (nearest < focus.point) focus.point--;
  }
}

/** A data set that came with the page becomes the drawing when it is edited. */
function replace(state: State, own: Cloud): void {
  const { data } = state.setup;
  if (data.source === "file") {
    state.file &&= { ...state.file, edited: true };
  } else {
    if (state.aside.drawn?.points.length) say("this replaces your drawing. Undo brings it back");
    [data.source, state.aside.drawn] = ["drawn", null];
  }
  data.own = own;
}
