// What the plane and the verdict's picture both have: the points, and the proof.

import { placeOf } from "../format.ts";
import { markRadius, type Plot } from "../paint.ts";
import type { Point, Scene, Verdict } from "../protocol.ts";

function paintPoints(plot: Plot, { cloud, heldOut }: Scene): void {
  const radius = markRadius(cloud.points.length, plot.width);
  cloud.points.forEach((point, at) => {
    plot.mark(placeOf(point), point.class, radius, heldOut[at] ? "hollow" : "solid");
  });
}

/** The colours of the side where the perceptron is silent, and of the side where it fires. */
export function sidesOf({ present, positive }: Scene): [string | number, number] {
  const others = present.filter((index) => index !== positive);
  return [others.length === 1 ? (others[0] ?? 0) : "muted", positive];
}

/** The points with the widest line, or with the place where the hulls meet. */
export function paintProof(plot: Plot, scene: Scene, verdict: Verdict | null): void {
  const radius = markRadius(scene.cloud.points.length, plot.width);
  // A ring would be taken for the one round the latest mistake.
  const glow = (points: Point[], colour: string) => {
    const reach = 1.6 * radius + 5;
    const pen = { colour, width: reach, alpha: 0.22 };
    for (const point of points) plot.ring(placeOf(point), reach / 2, pen);
  };
  if (verdict?.kind === "separable") {
    plot.stroke([plot.cut(verdict.line).ends], { colour: "accent", width: 2.5, dash: [0.1, 6] });
    glow(verdict.nearest, "accent");
  } else if (verdict?.kind === "inseparable") {
    const points = verdict.shares.flat().map(([point]) => point);
    const spokes = points.map((point) => [verdict.meeting, placeOf(point)]);
    plot.stroke(spokes, { colour: "bad", width: 2, dash: [0.1, 5] });
    glow(points, "bad");
  }
  paintPoints(plot, scene);
  if (verdict?.kind === "inseparable") plot.ring(verdict.meeting, 2.5, { colour: "bad", width: 6 });
}
