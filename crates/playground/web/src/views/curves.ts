// The training and test loss, epoch by epoch.

import type { App } from "../app.ts";
import { byId, write } from "../dom.ts";
import { count, number } from "../format.ts";
import { Sheet, ticks } from "../paint.ts";
import type { Place } from "../protocol.ts";

const MARGIN = { left: 30, right: 10, top: 8, bottom: 20 };

export function curvesView(app: App): void {
  app.on("frame", () => {
    if (!app.frame) return;
    const { now, history } = app.frame.progress;
    write("train-loss", number(now.train.loss));
    write("test-loss", now.test ? number(now.test.loss) : "–");

    const sheet = new Sheet(byId("curves", HTMLCanvasElement));
    const losses = history.flatMap(({ train, test }) => [train.loss, test?.loss ?? 0]);
    const [last, highest] = [Math.max(now.epoch, 10), 1.05 * Math.max(0.1, ...losses)];
    const { left, right, top, bottom } = MARGIN;
    const at = (epoch: number, loss: number): Place => [
      left + ((sheet.width - left - right) * epoch) / last,
      top + (sheet.height - top - bottom) * (1 - loss / highest),
    ];
    for (const loss of ticks(0, highest, 4)) {
      sheet.stroke([[at(0, loss), at(last, loss)]], { colour: "line" });
      sheet.label(number(loss), [left - 6, at(0, loss)[1]], "right");
    }
    for (const epoch of ticks(0, 0.95 * last, 4)) {
      sheet.label(count(epoch), [at(epoch, 0)[0], sheet.height - 7], "center");
    }
    for (const [set, colour, dash] of [
      ["train", "accent", []],
      ["test", "ink", [4, 4]],
    ] as const) {
      const curve = history.flatMap(({ epoch, [set]: score }) =>
        score ? [at(epoch, score.loss)] : [],
      );
      sheet.stroke([curve], { colour, width: dash.length ? 1.4 : 2.2, dash: [...dash] });
      for (const end of curve.slice(-1)) sheet.ring(end, 1.5, { colour, width: 3 });
    }
  });
}
