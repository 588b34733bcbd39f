// The large picture: the points, over the perceptron's line or the network's regions.

import type { App } from "../app.ts";
import { byId, make, write } from "../dom.ts";
import { className, count, number, placeOf, valueOn } from "../format.ts";
import { shortened } from "../names.ts";
import { heatMap, markRadius, Plot, ticks } from "../paint.ts";
import type { Cloud, Line, Place, Regions, RuleProgress, Scene, Window } from "../protocol.ts";
import { paintProof, sidesOf } from "./marks.ts";

const GLIDE_MS = 260;
const still = matchMedia("(prefers-reduced-motion: reduce)");

export function planeView(app: App): void {
  const [ground, top] = [byId("ground", HTMLCanvasElement), byId("points", HTMLCanvasElement)];
  const cells = make("canvas");
  /** The mistake whose update is gliding into place, and since when. */
  let glide = { mistakes: 0, since: 0 };
  let request = 0;

  const paint = () => {
    cancelAnimationFrame(request);
    const { rule, frame, scene, state } = app;
    const plot = new Plot(ground, scene.cloud.window);
    const followed = rule ? rule.last?.point : frame && scene.cloud.points[state.focus.point];
    if (frame) paintRegions(plot, cells, frame.regions);
    if (rule) {
      if (rule.mistakes !== glide.mistakes) {
        const single = rule.mistakes === glide.mistakes + 1 && !still.matches;
        glide = { mistakes: rule.mistakes, since: single ? performance.now() : -GLIDE_MS };
      }
      const share = Math.min(1, (performance.now() - glide.since) / GLIDE_MS);
      paintLine(plot, scene, rule, share * (2 - share));
      if (share < 1) request = requestAnimationFrame(paint);
    }
    write("line-note", rule ? whereIs(rule.line, scene.cloud.window) : "");
    const ring = byId("ring");
    ring.hidden = !followed;
    if (!followed) return;
    const [x, y] = plot.pixel(placeOf(followed));
    const size = 3 * markRadius(scene.cloud.points.length, plot.width) + 10;
    ring.style.cssText = `left: ${x}px; top: ${y}px; width: ${size}px`;
  };

  app.on("frame", paint);
  // The points have a canvas of their own, since there may be thousands and they seldom change.
  app.on("setup", () => {
    const { cloud, present } = app.scene;
    const plot = new Plot(top, cloud.window);
    paintProof(plot, app.scene, app.verdict);
    paintAxes(plot, cloud);
    const [across, up] = cloud.axes;
    top.ariaLabel = `${count(cloud.points.length, "point")}, with ${across.name} across and ${up.name} up`;
    const [only] = present;
    const advice =
      app.state.setup.data.source === "file" && only === undefined
        ? "No points yet. Open a file, or drop one on the page."
        : only === undefined
          ? "No points yet. Choose a class below, and draw here."
          : `There is only ${className(cloud, only)} to train on. Draw points of another class.`;
    write("advice", app.ready ? "" : advice);
  });
}

/** Words for a line that cannot be seen, and none for one that can. */
function whereIs([a, b, c]: Line, { centre, radius }: Window): string {
  const score = a * centre[0] + b * centre[1] + c;
  if (Math.abs(score) < 0.97 * radius * (Math.abs(a) + Math.abs(b))) return "";
  const fires = `It fires ${score >= 0 ? "everywhere" : "nowhere"}`;
  if (!a && !b) return `The perceptron has no line, as w = 0. ${fires}.`;
  const across = a * score < 0 ? "to the right" : "to the left";
  const way = Math.abs(a) >= Math.abs(b) ? across : b * score < 0 ? "above" : "below";
  return `The perceptron’s line is out of view, ${way}. ${fires} here.`;
}

function paintAxes(plot: Plot, { axes, window }: Cloud): void {
  for (const side of [0, 1] as const) {
    const [axis, centre, reach] = [axes[side], window.centre[side], 0.9 * window.radius];
    for (const value of ticks(valueOn(axis, centre - reach), valueOn(axis, centre + reach), 5)) {
      const coordinate = (value - axis.centre) / axis.scale;
      const [x, y] = plot.pixel([coordinate, coordinate]);
      if (side === 0) plot.label(number(value, 12), [x, plot.height - 10], "center");
      else if (y > 26) plot.label(number(value, 12), [6, y], "left");
    }
  }
  const [across = "", up = ""] = shortened([axes[0].name, axes[1].name], 40);
  plot.label(across, [plot.width - 8, plot.height - 26], "right", "ink");
  plot.label(up, [8, 12], "left", "ink");
}

/** Faint shapes all over a region name its class without colour. */
function paintPattern(plot: Plot, classAt: (place: Place, u: number, v: number) => unknown): void {
  const { centre, radius } = plot.window;
  for (let at = 0; at < 256; at++) {
    const [u, v] = [((at % 16) + 0.5) / 16, ((at >> 4) + 0.5) / 16];
    const place: Place = [centre[0] + radius * (2 * u - 1), centre[1] - radius * (2 * v - 1)];
    const index = classAt(place, u, v);
    if (typeof index === "number") plot.mark(place, index, plot.width / 250, "faint");
  }
}

function paintRegions(plot: Plot, cells: HTMLCanvasElement, regions: Regions): void {
  const { winners, leads, borders } = regions;
  const side = Math.sqrt(winners.length);
  plot.image(heatMap(cells, winners.length, (at) => [winners[at] ?? 0, 0.0026 * (leads[at] ?? 0)]));
  paintPattern(plot, (_, u, v) => winners[Math.floor(v * side) * side + Math.floor(u * side)]);
  plot.stroke(borders, { colour: "ink", width: 1.5 });
}

/** `share` is how far the line has come from where it was before the last mistake. */
function paintLine(plot: Plot, scene: Scene, { line, last }: RuleProgress, share: number): void {
  const before = last?.before ?? line;
  const now = line.map((weight, at) => weight * share + (before[at] ?? 0) * (1 - share)) as Line;
  const sides = sidesOf(scene);
  paintPattern(plot, ([x, y]) => sides[Number(now[0] * x + now[1] * y + now[2] >= 0)]);
  plot.stroke([plot.cut(before).ends], { colour: "muted", width: 1.5, dash: [5, 6] });
  plot.divide(now, sides, 2.5);
}
