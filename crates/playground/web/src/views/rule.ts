// The perceptron's latest mistake, worked out in numbers and in arrows.

import type { App } from "../app.ts";
import { byId, onChange, write } from "../dom.ts";
import { className, count, isScaled, number, pair, placeOf } from "../format.ts";
import { optionsFor } from "../names.ts";
import { type Pen, Plot } from "../paint.ts";
import type { Line, Mistake, Place, RuleProgress } from "../protocol.ts";
import { exact, operand, toPlaces } from "../sums.ts";

export function ruleView(app: App): void {
  const positive = byId("positive", HTMLSelectElement);
  onChange(positive, (value) => app.change(({ setup }) => (setup.positive = Number(value))));
  app.on("setup", () => {
    const { cloud, present } = app.scene;
    const names = present.map((at) => className(cloud, at));
    positive.replaceChildren(...optionsFor(names, 20, present.map(String)));
    positive.value = `${app.scene.positive}`;
    byId("rule-scaled").hidden = !isScaled(cloud);
  });
  app.on("frame", () => {
    if (!app.rule) return;
    const { last, line } = app.rule;
    write("rule-status", status(app.rule));
    byId("rule-status").classList.toggle("good", app.rule.converged);
    const steps = last ? worked(last, line) : FORMULAS;
    for (const [step, text] of Object.entries(steps)) write(`rule-${step}`, text);
    paintArrows(last, line);
  });
}

function status({ converged, looping, mistakes, last }: RuleProgress): string {
  if (converged) return `Done: every point is right, after ${count(mistakes, "mistake")}.`;
  if (!last) return "The weights start at zero, so it fires everywhere. Press Step.";
  const mistake = `Mistake ${count(mistakes)}: the ringed point, ${pair(placeOf(last.point).map((value) => toPlaces(value, 3)) as Place, 6)}.`;
  return looping ? `${mistake} Each epoch now ends where it began.` : mistake;
}

const FORMULAS = {
  score: "z = w₁ x + w₂ y + b",
  answer: "It answers 1 if z ≥ 0, and else 0.\nerror = label − answer",
  update: "w₁ ← w₁ + error × x\nw₂ ← w₂ + error × y\nb ← b + error",
};

/** The sums as they come out by hand from numbers with so many decimals. */
function byHand({ point, before, error }: Mistake, after: Line, places: number) {
  const round = (value: number) => toPlaces(value, places);
  const [[w1, w2, b], x, y] = [before.map(round) as Line, round(point.x), round(point.y)];
  const z = toPlaces(w1 * x + w2 * y + b, 2 * places);
  const sums = [w1 + error * x, w2 + error * y, b + error].map(round) as Line;
  const isTrue = sums.every((sum, at) => sum === round(after[at] ?? 0));
  return { w1, w2, b, x, y, z, sums, isTrue, hasSign: z < 0 === error > 0 };
}

/** With the fewest decimals that give the perceptron's own answer and, if any do, its weights. */
function worked(mistake: Mistake, after: Line): typeof FORMULAS {
  const tries = [3, 4, 5, 6].map((places) => byHand(mistake, after, places));
  const signed = tries.filter(({ hasSign }) => hasSign);
  const chosen = signed.find(({ isTrue }) => isTrue) ?? signed[0] ?? byHand(mistake, after, 6);
  const { w1, w2, b, z, sums, hasSign } = chosen;
  const [x, y, e] = [operand(chosen.x), operand(chosen.y), operand(mistake.error)];
  const [label, answer] = mistake.error > 0 ? [1, 0] : [0, 1];
  const side = `${answer ? "≥" : "<"} 0`;
  const compared = hasSign ? side : `is a tie, which the computer’s rounding made ${side}`;
  return {
    score: `${FORMULAS.score}\n= ${exact(w1)} × ${x} + ${operand(w2)} × ${y} + ${operand(b)}`,
    answer: `z = ${number(z)} ${compared}, so it answers ${answer}.\nerror = label − answer = ${label} − ${answer} = ${exact(mistake.error)}`,
    update: [
      `w₁ ← ${exact(w1)} + ${e} × ${x} = ${exact(sums[0])}`,
      `w₂ ← ${exact(w2)} + ${e} × ${y} = ${exact(sums[1])}`,
      `b ← ${exact(b)} + ${e} = ${exact(sums[2])}`,
    ].join("\n"),
  };
}

/** The old weights, plus or minus the point, make the new weights. */
function paintArrows(last: Mistake | null, [w1, w2]: Line): void {
  const before: Place = [last?.before[0] ?? 0, last?.before[1] ?? 0];
  const radius = 1.25 * Math.max(1, ...[...before, w1, w2].map(Math.abs));
  const plot = new Plot(byId("arrows", HTMLCanvasElement), { centre: [0, 0], radius });
  plot.stroke([plot.cut([1, 0, 0]).ends, plot.cut([0, 1, 0]).ends], { colour: "line" });
  plot.label("w₁", [plot.width - 5, plot.height / 2 + 10], "right");
  plot.label("w₂", [plot.width / 2 + 6, 10], "left");
  const arrow = (from: Place, to: Place, pen: Pen) => {
    if (from[0] === to[0] && from[1] === to[1]) return plot.ring(to, 2.5, { ...pen, dash: [] });
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
    const barb = (turn: number): Place => [
      to[0] - 0.12 * radius * Math.cos(angle + turn),
      to[1] - 0.12 * radius * Math.sin(angle + turn),
    ];
    plot.stroke([[from, to]], pen);
    plot.stroke([[barb(0.45), to, barb(-0.45)]], { ...pen, dash: [] });
  };
  arrow([0, 0], before, { colour: "muted", width: 1.5, dash: [3, 4] });
  if (last) arrow(before, [w1, w2], { colour: "accent", width: 4, alpha: 0.55 });
  arrow([0, 0], [w1, w2], { colour: "ink", width: 2 });
}
