// Where the last hidden layer has moved the points.

import type { App } from "../app.ts";
import { byId, write } from "../dom.ts";
import { markRadius, Plot } from "../paint.ts";

export function unfoldingView(app: App): void {
  app.on("frame", () => {
    if (!app.frame) return;
    const { points, mesh, line } = app.frame.unfolding;
    const plot = new Plot(byId("unfolding", HTMLCanvasElement), { centre: [0, 0], radius: 1.2 });
    plot.stroke(mesh, { colour: "muted", alpha: 0.4, width: 0.8 });
    if (line) plot.divide(line, [0, 1], 1.5);
    const { cloud, heldOut } = app.scene;
    const radius = markRadius(points.length, 1.15 * plot.width);
    for (const [at, place] of points) {
      plot.mark(place, cloud.points[at]?.class ?? 0, radius, heldOut[at] ? "hollow" : "solid");
    }
    const followed = points.find(([at]) => at === app.state.focus.point);
    if (followed) plot.ring(followed[1], 1.5 * radius + 4, { colour: "ink", width: 1.5 });

    const { hidden, inputs } = app.state.setup.design;
    const width = hidden.at(-1) ?? inputs.length;
    const units = hidden.length ? "neuron" : "input";
    write("unfolding-title", hidden.length ? "In the last hidden layer" : "Among the inputs");
    const axes = width > 2 ? `${width} ${units}s, seen flat.` : `An axis for each ${units}.`;
    const border = line ? "Here the output’s border is a straight line." : "The mesh was square.";
    write("unfolding-note", `${axes} ${border}`);
  });
}
