// The one loop that changes the state, and keeps the worker and the views in step with it.

import { byId, reasonOf, say } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { failureOf } from "./format.ts";
import { History, keep } from "./history.ts";
import type { Focus, Frame, RuleProgress, Scene, Verdict, View } from "./protocol.ts";
import { BLANK, draftOf, fitToCloud, isSameWork, type Snapshot, type State } from "./state.ts";

/** Mistakes or epochs in a second. */
const PACES = {
  slow: { perceptron: 0.7, network: 8 },
  normal: { perceptron: 2.5, network: 60 },
  fast: { perceptron: 1e7, network: 1e7 },
};
/** How often the state is kept for a reload while it goes on changing. */
const KEEP_MS = 1000;

/** `setup` follows an action, whether it was taken or refused. `frame` follows anything. */
type Topic = "setup" | "frame";
type Edit = (draft: State) => unknown;
/** Changes with the same `gesture`, such as a stroke's points, are one step of Undo. */
type Options = { restart?: View[]; gesture?: symbol };
type Action = { run: () => unknown; gesture?: symbol; edits?: Edit[] };

export class App {
  readonly history = new History();
  playing = false;
  /** What the worker last said of the state. The model that is not in view has null. */
  scene: Scene = { cloud: BLANK, heldOut: [], present: [], positive: 1 };
  rule: RuleProgress | null = null;
  frame: Frame | null = null;
  verdict: Verdict | null = null;

  private listeners: [Topic, () => void][] = [];
  private actions: Action[] = [];
  /** The gesture that was last asked for, and the one that has its step of Undo. */
  private asked?: symbol;
  private gesture?: symbol;
  /** How many mistakes or epochs there should be by now. */
  private goal = 0;
  private running: Promise<void> | null = null;

  /** Nothing but `change` and `restore` replaces `state`. */
  constructor(
    readonly engine: Engine,
    public state: Readonly<State>,
  ) {}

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

  /** Shows the state for the first time, with what an earlier page had learnt if there was one. */
  start(earlier: Snapshot | null): void {
    const { state } = this;
    const afresh = async () =>
      this.adopt(state, await this.engine.ask("configure", { setup: state.setup, restart: [] }));
    const lost = (error: unknown) => {
      say(`the earlier work could not be brought back: ${reasonOf(error)}`);
      return afresh();
    };
    this.ask({ run: () => (earlier ? this.restore(earlier).catch(lost) : afresh()) });
  }

  /** Edits a copy of the state, which replaces it unless the edit or the worker refuses. */
  change(edit: Edit, options: Options = {}): void {
    const [{ gesture }, last, edits] = [options, this.actions.at(-1), [edit]];
    if (gesture && gesture === last?.gesture) last.edits?.push(edit);
    else this.ask({ run: () => this.apply(edits, options), gesture, edits });
  }

  look(focus: Partial<Focus>): void {
    this.change((state) => Object.assign(state.focus, focus));
  }

  travel(way: "undo" | "redo"): void {
    const run = async () => {
      const there = this.history[way].at(-1);
      if (!there) return;
      const here = await this.snapshot();
      await this.restore(there);
      this.history[way].pop();
      this.history[way === "undo" ? "redo" : "undo"].push(here);
    };
    this.ask({ run });
  }

  playOrPause(): void {
    const run = async () => {
      if (this.playing || !this.ready) return this.stop();
      await (this.rule?.converged ? this.apply([], { restart: ["perceptron"] }) : this.mark());
      [this.playing, this.goal] = [true, this.done + 1];
    };
    this.ask({ run });
  }

  /** Resolves when the views show where the model has stopped. */
  pause(): Promise<void> {
    return this.ask({ run: () => this.stop() });
  }

  step(): void {
    const run = async () => {
      if (!this.ready || this.rule?.converged) return;
      await this.mark();
      this.goal = (this.playing ? this.done : Math.max(this.done, this.goal)) + 1;
      this.playing = false;
    };
    this.ask({ run });
  }

  /** One plain step of the network, on the point in focus. */
  descend(): void {
    const run = async () => {
      const { point } = this.state.focus;
      if (this.scene.heldOut[point]) return;
      this.stop();
      const past = await this.snapshot();
      await this.engine.ask("descend", { point });
      this.history.remember(past);
    };
    this.ask({ run });
  }

  /** Actions take turns, so each finds the state that the one before it left. */
  private ask(action: Action): Promise<void> {
    // What a stroke's first point has to say is not wiped by its second.
    if (!action.gesture || action.gesture !== this.asked) say("");
    this.asked = action.gesture;
    this.actions.push(action);
    byId("main").ariaBusy = "true";
    return (this.running ??= this.run());
  }

  private async run(): Promise<void> {
    let [then, keptAt] = [performance.now(), performance.now()];
    const isBusy = () => this.actions.length > 0 || (!this.playing && this.goal > this.done);
    while (this.playing || isBusy()) {
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      if (this.playing) this.keepPace((now - then) / 1000);
      then = now;
      const action = this.actions.shift();
      if (!action && Math.floor(this.goal) <= this.done) continue;
      if (action && action.gesture !== this.gesture) this.gesture = undefined;
      try {
        await action?.run();
      } catch (error) {
        say(reasonOf(error));
      }
      await this.advance().catch((error) => this.stop(reasonOf(error)));
      // A control that is still being moved is not put back.
      if (action && this.actions.length === 0) this.emit("setup");
      this.emit("frame");
      if (!(this.playing || isBusy()) || now > keptAt + KEEP_MS) {
        keptAt = now;
        byId("unkept").hidden = await this.snapshot().then(keep, () => false);
      }
      if (!isBusy()) byId("main").ariaBusy = "false";
    }
    this.running = null;
  }

  /** A model that cannot keep the pace does not run up a debt. */
  private keepPace(seconds: number): void {
    const pace = PACES[this.state.pace][this.state.view];
    this.goal = Math.min(Math.max(this.goal + seconds * pace, this.done), this.done + 1 + pace / 2);
  }

  private async apply(edits: Edit[], { restart = [], gesture }: Options): Promise<void> {
    const draft = draftOf(this.state);
    for (const edit of edits) await edit(draft);
    if (restart.length === 0 && isSameWork(draft, this.state)) {
      fitToCloud(draft, this.scene.cloud);
      this.state = draft;
      return;
    }
    const past = this.gesture ? null : await this.snapshot();
    const scene = await this.engine.ask("configure", { setup: draft.setup, restart });
    if (past) this.history.remember(past);
    this.gesture = gesture;
    if (restart.length > 0 || draft.view !== this.state.view) this.stop();
    await this.adopt(draft, scene);
  }

  private async snapshot(): Promise<Snapshot> {
    return { state: this.state, learnt: await this.engine.ask("learnt", {}) };
  }

  private async mark(): Promise<void> {
    this.history.remember(await this.snapshot());
  }

  private async restore({ state, learnt }: Snapshot): Promise<void> {
    this.stop();
    await this.adopt(state, await this.engine.ask("restore", { setup: state.setup, learnt }));
  }

  private async adopt(state: State, scene: Scene): Promise<void> {
    const judged = state.view === "perceptron" && scene.present.length > 1;
    const verdict = judged ? await this.engine.ask("verdict", {}) : null;
    // The perceptron is never tested, so no point is held out from it.
    if (state.view === "perceptron") scene.heldOut.fill(false);
    fitToCloud(state, scene.cloud);
    // The model may have started again, and a goal from before would make it leap.
    this.goal = Math.max(0, this.goal - this.done);
    [this.state, this.scene, this.verdict] = [state, scene, verdict];
    this.rule = this.frame = null;
  }

  private async advance(): Promise<void> {
    if (!this.ready) return this.stop();
    const { view, focus, setup } = this.state;
    const fresh = this.rule === null && this.frame === null;
    const goal = fresh ? 0 : Math.floor(this.goal);
    const trains = goal > this.done;
    if (view === "perceptron") this.rule = await this.engine.ask("learn", { mistakes: goal });
    else this.frame = await this.engine.ask("train", { epochs: goal, focus });
    if (fresh && this.goal > 0) this.goal += this.done;
    if (this.rule?.converged) this.stop();
    if (trains && this.frame?.progress.failure) {
      this.stop(failureOf(this.frame.progress, setup.training.rate));
    }
  }

  private stop(reason?: string): void {
    this.playing = false;
    this.goal = 0;
    if (reason) say(reason);
  }
}
