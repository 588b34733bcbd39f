// Whether a line exists, with the proof drawn and written.

import type { App } from "../app.ts";
import { byId, make, write } from "../dom.ts";
import { className, count, isScaled, number, pair } from "../format.ts";
import { Plot } from "../paint.ts";
import type { Inseparable, Line, Place, Point, Scene, Separable, Verdict } from "../protocol.ts";
import { exact, operandsFor, toPlaces } from "../sums.ts";
import { paintProof, sidesOf } from "./marks.ts";

const HEADLINES = {
  separable: "Yes. A line splits them.",
  inseparable: "No. No line can split them.",
  undecided: "Too close to call.",
};

export function verdictView(app: App): void {
  app.on("setup", () => {
    const { verdict, scene } = app;
    write("plane-verdict", caption(scene, verdict));
    byId("plane-verdict").dataset.kind = byId("verdict-headline").dataset.kind = verdict?.kind;
    write("verdict-headline", verdict ? HEADLINES[verdict.kind] : "");
    if (!verdict) return;
    const plot = new Plot(byId("proof", HTMLCanvasElement), scene.cloud.window);
    const text =
      verdict.kind === "separable"
        ? showLine(plot, scene, verdict)
        : verdict.kind === "inseparable"
          ? showMeeting(plot, scene, verdict)
          : [prose(`Here ${verdict.reason}.`)];
    paintProof(plot, scene, verdict);
    if (scene.present.length > 2) text.unshift(prose(`This is about ${task(scene, "and")}.`));
    if (isScaled(scene.cloud)) text.push(make("small", {}, "These are the scaled x and y."));
    byId("verdict-text").replaceChildren(...text);
  });
}

const prose = (text: string) => make("p", {}, text);
const formula = (text: string) => make("p", { className: "formula" }, text);

function task({ cloud, positive }: Scene, link: string): string {
  return `${className(cloud, positive)} ${link} the rest`;
}

/** The verdict in one line, which stays in sight with the plane. */
function caption(scene: Scene, verdict: Verdict | null): string {
  if (!verdict) return "The verdict needs points of two classes.";
  const them = scene.present.length > 2 ? task(scene, "from") : "them";
  return {
    separable: `The dotted line splits ${them}.`,
    inseparable: `No line splits ${them}. See the red dot.`,
    undecided: HEADLINES.undecided,
  }[verdict.kind];
}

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
  plot.stroke(ends, { colour: "muted", alpha: 0.6 });

  const widest = [
    prose(`The dotted one leaves the widest margin, ${number(margin)} on each side:`),
    formula(verdict.equation.replaceAll("-", "−")),
  ];
  if (!bound) return widest;
  const novikoff = (radius: number, margin: number) => (radius / margin) ** 2;
  const most = novikoff(bound.radius, bound.margin);
  const [radius, gap] = operandsFor([bound.radius, bound.margin], novikoff, most);
  return [
    ...widest,
    prose(`So the rule must stop, after at most ${count(bound.mistakes, "mistake")}:`),
    formula(`(R / γ)² = (${exact(radius)} / ${exact(gap)})² ≈ ${number(most)}`),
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
  const name = (side: string | number) =>
    typeof side === "number" ? className(scene.cloud, side) : "the other classes";
  const dot = verdict.meeting.map((value) => toPlaces(value, 3)) as Place;
  return [
    prose(
      `A class’s hull is the shape of a rubber band round its points, and the hulls meet. The dot at ${pair(dot, 6)} is a mean of points of ${name(sides[1])},`,
    ),
    formula(mean(verdict.shares[1], dot)),
    prose(`and also of ${name(sides[0])}:`),
    formula(mean(verdict.shares[0], dot)),
    prose(
      "A mean lies between its points, so it is on their side of any line. The dot would have to be on both sides.",
    ),
  ];
}

/** With as many decimals as it takes to give `dot` by hand. */
function mean(shares: [Point, number][], dot: Place): string {
  const rounded = (places: number) =>
    shares.map(([{ x, y }, share]) => [x, y, share].map((n) => toPlaces(n, places)) as Line);
  const givesDot = (terms: Line[]) =>
    ([0, 1] as const).every((axis) => {
      const sum = terms.reduce((sum, term) => sum + term[2] * term[axis], 0);
      return toPlaces(sum, 3) === dot[axis];
    });
  const terms = [3, 4, 5].map(rounded).find(givesDot) ?? rounded(6);
  return terms.map(([x, y, share]) => `${exact(share)} × (${exact(x)}, ${exact(y)})`).join("\n+ ");
}
