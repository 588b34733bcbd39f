// The perceptron's latest mistake, worked out in numbers and in arrows.

import type { App } from "../app.ts";
import { byId, onChange, write } from "../dom.ts";
import { className, count, isScaled, number, operand, pair, placeOf } from "../format.ts";
import { type Pen, Plot } from "../paint.ts";
import type { Line, Mistake, Place, RuleProgress } from "../protocol.ts";

export function ruleView(app: App): void {
  const positive = byId("positive", HTMLSelectElement);
  onChange(positive, (value) => app.change((setup) => (setup.positive = Number(value))));
  app.on("setup", () => {
    const { cloud, present } = app.scene;
    positive.replaceChildren(...present.map((at) => new Option(className(cloud, at), `${at}`)));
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

function status({ converged, looping, mistakes, last, line }: RuleProgress): string {
  if (converged) return `Done: every training point is right, after ${count(mistakes, "mistake")}.`;
  if (!last) return "The weights start at zero, so it fires everywhere. Press Step.";
  const mistake = `Mistake ${count(mistakes)}: the ringed point, ${pair(placeOf(last.point))}.`;
  if (looping) return `${mistake} Each epoch now ends where it began.`;
  return line[0] || line[1] ? mistake : `${mistake} With w = 0 there is no line.`;
}

const FORMULAS = {
  score: "z = w₁ x + w₂ y + b",
  answer: "It answers 1 if z ≥ 0, and otherwise 0.\nerror = label − answer",
  update: "w₁ ← w₁ + error × x\nw₂ ← w₂ + error × y\nb ← b + error",
};

function worked({ point, before, score, error }: Mistake, after: Line): typeof FORMULAS {
  const [w1, w2, b] = before;
  const [x, y, e] = [operand(point.x), operand(point.y), operand(error)];
  const [label, answer] = error > 0 ? [1, 0] : [0, 1];
  return {
    score: `${FORMULAS.score}\n= ${number(w1)} × ${x} + ${operand(w2)} × ${y} + ${operand(b)}`,
    answer: `z = ${number(score)} ${answer ? "≥" : "<"} 0, so it answers ${answer}.\nerror = label − answer = ${label} − ${answer} = ${number(error)}`,
    update: [
      `w₁ ← ${number(w1)} + ${e} × ${x} = ${number(after[0])}`,
      `w₂ ← ${number(w2)} + ${e} × ${y} = ${number(after[1])}`,
      `b ← ${number(b)} + ${e} = ${number(after[2])}`,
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
