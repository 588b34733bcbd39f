// Whether a line exists, with the proof drawn and written.

import type { App } from "../app.ts";
import { byId, make, write } from "../dom.ts";
import { className, count, number, pair, placeOf } from "../format.ts";
import { markRadius, Plot } from "../paint.ts";
import type { Inseparable, Line, Place, Point, Scene, Separable } from "../protocol.ts";
import { paintPoints, sidesOf } from "./plane.ts";

const HEADLINES = {
  separable: "Yes. A line splits them.",
  inseparable: "No. No line can split them.",
  undecided: "Too close to call.",
};

export function verdictView(app: App): void {
  app.on("setup", () => {
    const { verdict, scene } = app;
    if (!verdict) return;
    write("verdict-headline", HEADLINES[verdict.kind]);
    byId("verdict-headline").className = verdict.kind;
    const plot = new Plot(byId("proof", HTMLCanvasElement), scene.cloud.window);
    const text = byId("verdict-text");
    if (verdict.kind === "separable") {
      text.replaceChildren(...showLine(plot, scene, verdict));
    } else if (verdict.kind === "inseparable") {
      text.replaceChildren(...showMeeting(plot, scene, verdict));
    } else {
      paintPoints(plot, scene, false);
      text.replaceChildren(prose(`Here ${verdict.reason}.`));
    }
  });
}

const prose = (text: string) => make("p", {}, text);
const formula = (text: string) => make("p", { className: "formula" }, text);

function showLine(plot: Plot, scene: Scene, verdict: Separable): HTMLElement[] {
  const { line, margin, bound } = verdict;
  const [a, b, c] = line;
  const edges: [Line, Line] = [
    [a, b, c - margin],
    [-a, -b, -c - margin],
  ];
  const [below, above] = sidesOf(scene);
  plot.fill([plot.cut(edges[0]).side], { colour: above, alpha: 0.18 });
  plot.fill([plot.cut(edges[1]).side], { colour: below, alpha: 0.16 });
  const ends = edges.map((edge) => plot.cut(edge).ends);
  plot.stroke(ends, { colour: "muted", dash: [3, 4] });
  plot.stroke([plot.cut(line).ends], { colour: "ink", width: 2 });
  paintPoints(plot, scene, false);
  ring(plot, scene, verdict.nearest);

  const widest = [
    prose(`This one leaves the widest margin, ${number(margin)} on each side:`),
    formula(verdict.equation.replaceAll("-", "−")),
  ];
  if (!bound) return widest;
  return [
    ...widest,
    prose(`So the rule must stop, after at most ${count(bound.mistakes, "mistake")}:`),
    formula(`(R / γ)² = (${number(bound.radius)} / ${number(bound.margin)})²`),
    make(
      "small",
      {},
      "This is Novikoff’s theorem. R is the length of the longest (x, y, 1), and γ is the widest margin among those vectors.",
    ),
  ];
}

function showMeeting(plot: Plot, scene: Scene, verdict: Inseparable): HTMLElement[] {
  const closed = (places: Place[]) => [[...places, ...places.slice(0, 1)]];
  const sides = sidesOf(scene);
  for (const side of [0, 1] as const) {
    plot.fill(closed(verdict.hulls[side]), { colour: sides[side], alpha: 0.13 });
    plot.stroke(closed(verdict.hulls[side]), { colour: sides[side], alpha: 0.5 });
  }
  paintPoints(plot, scene, false);
  for (const side of [0, 1] as const) {
    const points = verdict.shares[side].map(([point]) => point);
    const spokes = points.map((point) => [verdict.meeting, placeOf(point)]);
    plot.stroke(spokes, { colour: sides[side], width: 2.5 });
    ring(plot, scene, points);
  }
  plot.ring(verdict.meeting, 2, { colour: "ink", width: 5 });

  const mean = (side: 0 | 1) => {
    const terms = verdict.shares[side].map(
      ([p, share]) => `${number(share)} × ${pair(placeOf(p))}`,
    );
    return formula(terms.slice(0, 4).join("\n+ ") + (terms.length > 4 ? "\n+ …" : ""));
  };
  const name = (side: string | number) =>
    typeof side === "number" ? className(scene.cloud, side) : "the other classes";
  const meeting = verdict.meeting.map((value) => Number(value.toFixed(6))) as Place;
  return [
    prose(`The hulls meet. The dot at ${pair(meeting)} is a mean of points of ${name(sides[1])},`),
    mean(1),
    prose(`and also of ${name(sides[0])},`),
    mean(0),
    prose("so it would have to lie on both sides of the line."),
  ];
}

function ring(plot: Plot, { cloud }: Scene, points: Point[]): void {
  const radius = 1.5 * markRadius(cloud.points.length, plot.width) + 3;
  for (const point of points) plot.ring(placeOf(point), radius, { colour: "ink", width: 1.3 });
}
