// The path from the AND gate to the spiral.

import type { App } from "../app.ts";
import { byId, make, write } from "../dom.ts";
import type { Design, Setup, Toy, Training, View } from "../protocol.ts";
import { isSame, type State, showSetup } from "../state.ts";
import { TOYS } from "./data.ts";

type Lesson = { name: string; title: string; text: string; view: View; setup: Setup };

function setup(source: Toy, design: Partial<Design> = {}, training: Partial<Training> = {}): Setup {
  return {
    data: { source, noise: TOYS[source].noise, testShare: 0.2, seed: 1, own: null },
    positive: 1,
    design: { inputs: ["x", "y"], hidden: [6, 4], activation: "tanh", seed: 1, ...design },
    training: { optimizer: "adam", rate: 0.03, batch: 32, decay: 0, ...training },
  };
}

export const FIRST_LESSON: Lesson = {
  name: "AND",
  title: "One line is enough for AND.",
  text: "A perceptron “fires”, which is to answer 1, on one side of a line, and answers 0 on the other. Press Step to see it correct one mistake, or Play to go on until none is left.",
  view: "perceptron",
  setup: setup("and"),
};

const LESSONS: Lesson[] = [
  FIRST_LESSON,
  {
    name: "XOR",
    title: "No line can split XOR.",
    text: "If a line exists, the perceptron always finds one. Here none does: press Play, and watch it go round for ever. The verdict says why.",
    view: "perceptron",
    setup: setup("xor"),
  },
  {
    name: "Hidden layer",
    title: "A hidden layer bends the plane.",
    text: "Two neurons move the four points until a line fits. Press Play, and watch the square fold. If it sticks, Reset. Then try “One step of learning”, below.",
    view: "network",
    setup: setup("xor", { hidden: [2], seed: 2 }),
  },
  {
    name: "Extra inputs",
    title: "The right inputs can do the bending.",
    text: "With x² and y², a circle is a straight line, and one neuron finds it. Press Play. How many neurons would x and y need?",
    view: "network",
    setup: setup("circles", { inputs: ["xx", "yy"], hidden: [] }),
  },
  {
    name: "Spiral",
    title: "More neurons find the features themselves.",
    text: "The first layer draws lines, and the second joins them into curves. Press Play. Then draw points of your own, or open a file.",
    view: "network",
    setup: setup("spirals", { hidden: [16, 16], seed: 2 }, { batch: 64, decay: 0.0001 }),
  },
];

const OFF_THE_PATH = {
  title: "Your own experiment.",
  text: "Choose data, draw on the plane or open a file, and press Play. Can a line split it? If not, how small a network can?",
};

/** A lesson's words hold for its own set-up alone, from whatever starting weights. */
function isOn({ view, setup }: State, lesson: Lesson): boolean {
  const told = ({ data, positive, design, training }: Setup) => [
    [data.source, data.noise, data.seed],
    view === "perceptron"
      ? positive
      : [data.testShare, design.inputs, design.hidden, design.activation, Object.entries(training)],
  ];
  return view === lesson.view && isSame(told(setup), told(lesson.setup));
}

export function lessonControls(app: App): void {
  const begin = ({ setup, view }: Lesson) =>
    app.change(
      (state) => {
        showSetup(state, view, setup);
        // A gate's first point is (0, 0), for which the first layer's gradients are all zero.
        state.focus.point = 3;
      },
      { restart: ["perceptron", "network"] },
    );
  const buttons = LESSONS.map((lesson, at) =>
    make(
      "button",
      { onclick: () => begin(lesson), ariaLabel: `${at + 1}. ${lesson.name}` },
      make("b", {}, `${at + 1}`),
      make("span", {}, lesson.name),
    ),
  );
  byId("path").append(...buttons);
  // Unseen copies keep the banner as tall as its longest text, so that the plane never moves.
  for (const { title, text } of [...LESSONS, OFF_THE_PATH]) {
    const copy = make("p", { className: "spacer" });
    Object.assign(copy.dataset, { title, text });
    byId("lesson-words").append(copy);
  }

  app.on("setup", () => {
    const now = LESSONS.findIndex((lesson) => isOn(app.state, lesson));
    buttons.forEach((button, at) => {
      button.ariaCurrent = at === now ? "step" : null;
    });
    const [{ title, text }, next] = [LESSONS[now] ?? OFF_THE_PATH, now >= 0 && LESSONS[now + 1]];
    write("lesson-title", title);
    write("lesson-text", text);
    byId("next").style.visibility = next ? "" : "hidden";
    if (!next) return;
    write("next", `Next: ${next.name}`);
    byId("next").onclick = () => begin(next);
  });
}
