// The page's state, and the one loop that keeps the worker and the views in step with it.

import { byId, reasonOf, say } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { count, number } from "./format.ts";
import type { Focus, Frame, RuleProgress, Scene, Setup, Verdict, View } from "./protocol.ts";

/** Mistakes or epochs in a second. */
const PACES = {
  slow: { perceptron: 0.7, network: 8 },
  normal: { perceptron: 2.5, network: 60 },
  fast: { perceptron: 1e7, network: 1e7 },
};
export type Pace = keyof typeof PACES;

/** `setup` follows a change, whether it was taken or refused. `frame` follows anything. */
type Topic = "setup" | "frame";

export class App {
  focus: Focus = { point: 0, edges: "weights", neuron: [1, 0] };
  pace: Pace = "normal";
  playing = false;
  /** What the worker last said of the model in view. The other's is null. */
  rule: RuleProgress | null = null;
  frame: Frame | null = null;
  verdict: Verdict | null = null;

  private listeners: [Topic, () => void][] = [];
  private edits: ((setup: Setup) => void)[] = [];
  private restart: View[] = [];
  private nextView: View;
  /** How many mistakes or epochs there should be by now. */
  private goal = 0;
  private stale = false;
  private running: Promise<void> | null = null;

  constructor(
    readonly engine: Engine,
    public setup: Setup,
    public scene: Scene,
    public view: View,
  ) {
    this.nextView = view;
  }

  /** Whether there are two classes to tell apart. */
  get ready(): boolean {
    return this.scene.present.length > 1;
  }

  private get done(): number {
    return this.rule?.mistakes ?? this.frame?.progress.now.epoch ?? 0;
  }

  on(topic: Topic, listener: () => void): void {
    this.listeners.push([topic, listener]);
  }

  emit(topic: Topic): void {
    for (const [wanted, listener] of this.listeners) if (wanted === topic) listener();
  }

  /** Edits a copy of the set-up, which replaces it if the worker takes it. */
  change(edit: (setup: Setup) => void, restart: View[] = []): void {
    say("");
    this.edits.push(edit);
    this.restart.push(...restart);
    this.refresh();
  }

  show(view: View): void {
    this.pause();
    this.nextView = view;
    this.change(() => {});
  }

  look(focus: Partial<Focus>): void {
    this.focus = { ...this.focus, ...focus };
    this.refresh();
  }

  play(): void {
    this.playing = true;
    this.goal = this.done + 1;
    say("");
    this.refresh();
  }

  /** Resolves when the views show where the model has stopped. */
  async pause(): Promise<void> {
    this.playing = false;
    this.goal = 0;
    this.emit("frame");
    await this.running;
  }

  step(): void {
    this.goal = (this.playing ? this.done : Math.max(this.done, this.goal)) + 1;
    this.playing = false;
    this.refresh();
  }

  private refresh(): void {
    this.stale = true;
    byId("main").ariaBusy = "true";
    this.running ??= this.run();
  }

  private async run(): Promise<void> {
    let then = performance.now();
    while (this.stale || this.playing || this.goal > this.done) {
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      if (this.playing) {
        // A model that cannot keep the pace does not run up a debt.
        const pace = PACES[this.pace][this.view];
        const owed = this.goal + ((now - then) / 1000) * pace;
        this.goal = Math.min(Math.max(owed, this.done), this.done + 1 + pace / 2);
      }
      then = now;
      if (!this.stale && Math.floor(this.goal) <= this.done) continue;
      this.stale = false;
      try {
        if (this.edits.length > 0) await this.configure();
        await this.advance();
      } catch (error) {
        this.stop(reasonOf(error));
      }
      this.emit("frame");
      if (!this.stale && (this.playing || this.goal <= this.done)) byId("main").ariaBusy = "false";
    }
    byId("main").ariaBusy = "false";
    this.running = null;
  }

  private async configure(): Promise<void> {
    const setup = structuredClone(this.setup);
    for (const edit of this.edits.splice(0)) edit(setup);
    const [restart, view] = [this.restart.splice(0), this.nextView];
    try {
      const scene = await this.engine.ask("configure", { setup, restart });
      const judged = view === "perceptron" && scene.present.length > 1;
      this.verdict = judged ? await this.engine.ask("verdict", {}) : null;
      [this.setup, this.scene, this.view] = [setup, scene, view];
      // The model may have started again, and a goal from before would make it leap.
      this.goal = Math.max(0, this.goal - this.done);
      this.rule = this.frame = null;
    } catch (error) {
      say(reasonOf(error));
    }
    const { hidden } = this.setup.design;
    const [layer, unit] = this.focus.neuron;
    if (unit >= (hidden[layer - 1] ?? 0)) this.focus.neuron = [1, 0];
    if (this.focus.point >= this.scene.cloud.points.length) this.focus.point = 0;
    // A control that is still being moved is not put back.
    if (this.edits.length === 0) this.emit("setup");
  }

  private async advance(): Promise<void> {
    if (!this.ready) return this.stop();
    const fresh = this.rule === null && this.frame === null;
    const goal = fresh ? 0 : Math.floor(this.goal);
    if (this.view === "perceptron") {
      this.rule = await this.engine.ask("learn", { mistakes: goal });
    } else {
      this.frame = await this.engine.ask("train", { epochs: goal, focus: this.focus });
    }
    if (fresh && this.goal > 0) this.goal += this.done;
    if (this.rule?.converged) this.stop();
    if (this.frame?.progress.diverged) {
      const rate = number(this.setup.training.rate);
      this.stop(
        `training diverged at a learning rate of ${rate}. The weights are back where they were after ${count(this.done, "epoch")}; lower the rate and play on`,
      );
    }
  }

  private stop(reason?: string): void {
    this.playing = false;
    this.goal = 0;
    if (reason) say(reason);
  }
}
