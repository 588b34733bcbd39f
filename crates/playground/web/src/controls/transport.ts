// The choice of model, play, step and reset, and the running figures beside them.

import type { App } from "../app.ts";
import { byId, check, make, onChange, write } from "../dom.ts";
import { count, percent } from "../format.ts";
import type { View } from "../protocol.ts";
import type { Pace } from "../state.ts";

export function transportControls(app: App): void {
  const [play, step] = [byId("play", HTMLButtonElement), byId("step", HTMLButtonElement)];
  const pace = byId("pace", HTMLSelectElement);
  onChange(byId("views"), (view) => app.change((state) => (state.view = view as View)));
  onChange(pace, (value) => app.change((state) => (state.pace = value as Pace)));
  step.onclick = () => app.step();
  play.onclick = () => app.playOrPause();
  byId("reset").onclick = () => {
    const { view } = app.state;
    // A network gets new starting weights. A perceptron always starts from zero.
    const fresh = Number(view === "network");
    app.change(({ setup: { design } }) => (design.seed = (design.seed + fresh) >>> 0), {
      restart: [view],
    });
  };

  app.on("setup", () => {
    const { view } = app.state;
    check(byId("views"), view);
    pace.value = app.state.pace;
    step.title = view === "network" ? "Train for one epoch" : "Correct the next mistake";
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
