// Choosing, drawing and erasing points on the plane, by pointer or by keyboard.

import type { App } from "../app.ts";
import { byId, check, chip, onChange } from "../dom.ts";
import { className } from "../format.ts";
import type { OwnPoints } from "../own.ts";
import { glyph } from "../paint.ts";
import type { Place, Point } from "../protocol.ts";

/** As shares of the plane's width: the gap between a stroke's points, and the eraser's radius. */
const SPACING = 0.035;
const ERASER = 0.045;
const ARROWS: Record<string, Place> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function drawingControls(app: App, own: OwnPoints): void {
  const [plane, tools, brushes] = [byId("plane"), byId("tools"), byId("brushes")];
  /** `select`, `erase` or a class's number. */
  let tool = "select";
  const choose = (value: string) => {
    tool = value;
    plane.dataset.tool = /\d/.test(tool) ? "draw" : tool;
    check(tools, tool);
  };
  onChange(tools, choose);
  onChange(byId("sources"), (source) => choose(source === "drawn" ? "0" : "select"));
  byId("undo").onclick = () => own.undo();
  byId("clear").onclick = () => {
    own.remember();
    own.edit((cloud) => (cloud.points = []));
    choose("0");
  };
  byId("add-class").onclick = () => {
    own.remember();
    own.edit(({ classes }) => {
      let name = classes.length;
      while (classes.includes(`${name}`)) name++;
      tool = `${classes.push(`${name}`) - 1}`;
    });
  };

  /** A spot is a place as shares of the plane's width, from its top left. */
  const apply = (spot: Place) => {
    const { points, window } = app.scene.cloud;
    const round = (value: number) => Math.round(1000 * value) / 1000;
    const x = round(window.centre[0] + window.radius * (2 * spot[0] - 1));
    const y = round(window.centre[1] - window.radius * (2 * spot[1] - 1));
    const distance = (point: Point) => Math.hypot(point.x - x, point.y - y) / (2 * window.radius);
    if (tool === "select") {
      const distances = points.map(distance);
      const point = distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity));
      if (point >= 0) app.look({ point });
    } else if (tool === "erase") {
      if (points.every((point) => distance(point) > ERASER)) return;
      own.edit((cloud) => (cloud.points = cloud.points.filter((p) => distance(p) > ERASER)));
    } else {
      const drawn = Number(tool);
      own.edit(({ points }) => {
        const turn = points.reduce((n, p) => (p.class === drawn ? Math.max(n, p.turn + 1) : n), 0);
        points.push({ x, y, class: drawn, turn });
      });
    }
  };
  const begin = (spot: Place) => {
    if (tool !== "select") own.remember();
    apply(spot);
  };
  followPointer(plane, begin, apply);
  followKeys(plane, begin);

  let shown = "";
  app.on("setup", () => {
    const { cloud } = app.scene;
    if (shown !== JSON.stringify(cloud.classes)) {
      shown = JSON.stringify(cloud.classes);
      const brush = (at: number) => chip("radio", "tool", `${at}`, glyph(at), className(cloud, at));
      brushes.replaceChildren(...[...cloud.classes.keys()].map(brush));
    }
    choose(Number(tool) >= cloud.classes.length ? "select" : tool);
    byId("undo", HTMLButtonElement).disabled = !own.canUndo;
  });
}

function followPointer(
  plane: HTMLElement,
  begin: (spot: Place) => void,
  extend: (spot: Place) => void,
): void {
  let last: Place = [0, 0];
  const spotOf = ({ clientX, clientY }: PointerEvent): Place => {
    const { left, top, width } = plane.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / width];
  };
  plane.onpointerdown = (event) => {
    if (event.button !== 0) return;
    plane.setPointerCapture(event.pointerId);
    last = spotOf(event);
    begin(last);
  };
  plane.onpointermove = (event) => {
    const spot = spotOf(event);
    const inside = spot.every((share) => share >= 0 && share <= 1);
    const far = Math.hypot(spot[0] - last[0], spot[1] - last[1]) > SPACING;
    if (!plane.hasPointerCapture(event.pointerId) || !inside || !far) return;
    last = spot;
    extend(spot);
  };
}

function followKeys(plane: HTMLElement, apply: (spot: Place) => void): void {
  let spot: Place = [0.5, 0.5];
  plane.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const stride = event.shiftKey ? 0.01 : 0.05;
      const moved = (axis: 0 | 1) => Math.min(1, Math.max(0, spot[axis] + stride * arrow[axis]));
      spot = [moved(0), moved(1)];
      Object.assign(byId("cursor").style, { left: `${100 * spot[0]}%`, top: `${100 * spot[1]}%` });
    } else if (event.key === "Enter" || event.key === " ") {
      apply(spot);
    } else {
      return;
    }
    event.preventDefault();
  };
}
