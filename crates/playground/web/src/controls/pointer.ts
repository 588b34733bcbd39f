// Strokes on the plane, by pointer or by keyboard.

import { byId } from "../dom.ts";
import type { Place } from "../protocol.ts";

/** A spot is a place as shares of the plane's width, from its top left. */
type Listener = (spot: Place, stroke: symbol) => void;

/** The gap between a stroke's spots. */
const SPACING = 0.035;
const ARROWS: Record<string, Place> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function followPointer(plane: HTMLElement, apply: Listener): void {
  let last: Place = [0, 0];
  let stroke = Symbol();
  const spotOf = ({ clientX, clientY }: PointerEvent): Place => {
    const { left, top, width } = plane.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / width];
  };
  plane.onpointerdown = (event) => {
    if (event.button !== 0) return;
    plane.setPointerCapture(event.pointerId);
    [last, stroke] = [spotOf(event), Symbol()];
    apply(last, stroke);
  };
  plane.onpointermove = (event) => {
    const spot = spotOf(event);
    const inside = spot.every((share) => share >= 0 && share <= 1);
    const far = Math.hypot(spot[0] - last[0], spot[1] - last[1]) > SPACING;
    if (!plane.hasPointerCapture(event.pointerId) || !inside || !far) return;
    last = spot;
    apply(spot, stroke);
  };
}

export function followKeys(plane: HTMLElement, apply: Listener): void {
  let spot: Place = [0.5, 0.5];
  plane.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const stride = event.shiftKey ? 0.01 : 0.05;
      const moved = (axis: 0 | 1) => Math.min(1, Math.max(0, spot[axis] + stride * arrow[axis]));
      spot = [moved(0), moved(1)];
      Object.assign(byId("cursor").style, { left: `${100 * spot[0]}%`, top: `${100 * spot[1]}%` });
    } else if (event.key === "Enter" || event.key === " ") {
      apply(spot, Symbol());
    } else {
      return;
    }
    event.preventDefault();
  };
}
