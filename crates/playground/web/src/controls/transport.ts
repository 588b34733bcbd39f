// The choice of model, play, step and reset, and the running figures beside them.

import type { App, Pace } from "../app.ts";
import { byId, check, make, onChange, write } from "../dom.ts";
import { count, percent } from "../format.ts";
import type { View } from "../protocol.ts";

export function transportControls(app: App): void {
  const [play, step] = [byId("play", HTMLButtonElement), byId("step", HTMLButtonElement)];
  onChange(byId("views"), (view) => app.show(view as View));
  onChange(byId("pace"), (pace) => {
    app.pace = pace as Pace;
  });
  step.onclick = () => app.step();
  play.onclick = () => {
    if (app.playing) return app.pause();
    if (app.rule?.converged) app.change(() => {}, ["perceptron"]);
    return app.play();
  };
  byId("reset").onclick = () => {
    app.pause();
    // A network gets new starting weights. A perceptron always starts from zero.
    const fresh = Number(app.view === "network");
    app.change(({ design }) => (design.seed = (design.seed + fresh) >>> 0), [app.view]);
  };

  app.on("setup", () => {
    document.body.dataset.view = app.view;
    document.body.classList.toggle("unready", !app.ready);
    check(byId("views"), app.view);
    step.title = app.view === "network" ? "Train for one epoch" : "Correct the next mistake";
    for (const id of ["play", "step", "reset"]) byId(id, HTMLButtonElement).disabled = !app.ready;
  });
  app.on("frame", () => {
    write("play-word", app.playing ? "Pause" : "Play");
    play.classList.toggle("playing", app.playing);
    const figure = ([name, value]: [string, string]) =>
      make("div", {}, make("dt", {}, name), make("dd", { title: name }, value));
    byId("figures").replaceChildren(...Object.entries(figures(app)).map(figure));
  });
}

function figures({ rule, frame }: App): Record<string, string> {
  if (rule) {
    const [epoch, mistakes, wrong] = [count(rule.epoch), count(rule.mistakes), count(rule.wrong)];
    return { Epoch: epoch, Mistakes: mistakes, "Still wrong": wrong };
  }
  if (!frame) return {};
  const { epoch, train, test } = frame.progress.now;
  return {
    Epoch: count(epoch),
    "Training accuracy": percent(train.accuracy),
    "Test accuracy": test ? percent(test.accuracy) : "–",
  };
}
