// One plain step on the followed point, weight by weight.

import type { App } from "../app.ts";
import { byId, make, write } from "../dom.ts";
import { neuronName, number, sourceName } from "../format.ts";
import type { Descent, Line } from "../protocol.ts";
import { isSame } from "../state.ts";
import { exact, operand, toDigits, toPlaces } from "../sums.ts";

export function descentView(app: App): void {
  const button = byId("descend", HTMLButtonElement);
  button.onclick = () => app.descend();

  let shown: Descent | null = null;
  app.on("frame", () => {
    const { frame, scene, state } = app;
    const { point } = state.focus;
    const isHeld = scene.heldOut[point] === true;
    button.disabled = !frame || isHeld;
    if (!frame) return;
    const descent = isSame(frame.descent?.point, scene.cloud.points[point]) ? frame.descent : null;
    const rate = exact(state.setup.training.rate);
    const invitation = isHeld
      ? "The ringed point is held out for testing, so the network may not learn from it. Choose a solid one."
      : `Each weight moves against its gradient for the ringed point alone: w − ${rate} × ∂L/∂w, where ${rate} is the learning rate. Step, at the top, is different: it takes the optimizer through every training point.`;
    write("descent-summary", descent ? summary(descent) : invitation);
    if (isSame(descent, shown)) return;
    shown = descent;
    const groups = descent?.neurons.map(({ layer, unit, moves }) => {
      const rows = moves.flatMap((move, at) => [
        make("dt", {}, at + 1 < moves.length ? sourceName(state.setup.design, layer, at) : "bias"),
        make("dd", { className: "formula" }, worked(move, descent.rate)),
      ]);
      const name = neuronName(state.setup.design, scene.cloud, layer, unit);
      return make("div", {}, make("b", {}, name), make("dl", {}, ...rows));
    });
    byId("descent-sums").replaceChildren(...(groups ?? []));
    byId("descent-rest").hidden = descent?.whole ?? true;
  });
}

function summary({ losses: [before, after] }: Descent): string {
  const digits = [3, 4, 5, 6].find((n) => number(before, n) !== number(after, n));
  const [from, to] = [number(before, digits), number(after, digits)];
  const outcome = !digits
    ? `stayed at ${from}: the step was too small to show`
    : after < before
      ? `fell from ${from} to ${to}`
      : `rose from ${from} to ${to}: the step went too far, so lower the rate`;
  return `The point’s loss ${outcome}. For each weight, w − rate × ∂L/∂w = new w.`;
}

/** With enough decimals to see the weight move, and to get the true new weight by hand. */
function worked([weight, gradient, after]: Line, rate: number): string {
  const move = Math.abs(rate * gradient);
  const least = move < 1e-7 ? 3 : Math.min(6, Math.max(3, 1 - Math.floor(Math.log10(move))));
  const attempt = (extra: number) => {
    const places = least + (extra >> 1);
    const [w, slope] = [toPlaces(weight, places), toDigits(gradient, 3 + extra)];
    const result = toPlaces(w - rate * slope, places);
    const text = `${exact(w)} − ${exact(rate)} × ${operand(slope)} = ${exact(result)}`;
    return { text, isTrue: result === toPlaces(after, places) };
  };
  return ([0, 1, 2, 3, 4].map(attempt).find(({ isTrue }) => isTrue) ?? attempt(1)).text;
}
