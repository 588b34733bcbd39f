// What goes to the Rust side and back. Its types of the same names say what each field means.

export type Place = [number, number];
/** `[w₁, w₂, b]` */
export type Line = [number, number, number];
export type View = "perceptron" | "network";

export type Gate = "and" | "or" | "nand" | "xor";
export type Toy = Gate | "blobs" | "fourBlobs" | "circles" | "checkerboard" | "moons" | "spirals";
export type Own = "drawn" | "file";
export type Input = "x" | "y" | "xx" | "yy" | "xy" | "sinX" | "sinY";
export type Activation = "tanh" | "relu" | "sigmoid" | "gelu" | "silu" | "leakyRelu";
export type Method = "sgd" | "momentum" | "rmsProp" | "adam" | "adamW";

export type Point = { x: number; y: number; class: number; turn: number };
export type Axis = { name: string; centre: number; scale: number };
export type Window = { centre: Place; radius: number };
export type Cloud = { points: Point[]; classes: string[]; axes: [Axis, Axis]; window: Window };

export type Data = {
  source: Toy | Own;
  noise: number;
  testShare: number;
  seed: number;
  own: Cloud | null;
};
export type Design = { inputs: Input[]; hidden: number[]; activation: Activation; seed: number };
export type Training = { optimizer: Method; rate: number; batch: number; decay: number };
export type Setup = { data: Data; positive: number; design: Design; training: Training };
export type Scene = { cloud: Cloud; heldOut: boolean[]; present: number[]; positive: number };

export type Mistake = { point: Point; before: Line; error: number };
export type RuleProgress = {
  line: Line;
  epoch: number;
  mistakes: number;
  wrong: number;
  converged: boolean;
  looping: boolean;
  last: Mistake | null;
};

export type Separable = {
  kind: "separable";
  line: Line;
  equation: string;
  margin: number;
  nearest: Point[];
  bound: { radius: number; margin: number; mistakes: number } | null;
};
export type Inseparable = {
  kind: "inseparable";
  meeting: Place;
  shares: [[Point, number][], [Point, number][]];
  hulls: [Place[], Place[]];
};
export type Verdict = Separable | Inseparable | { kind: "undecided"; reason: string };

export type Edges = "weights" | "values" | "gradients";
export type Focus = { point: number; edges: Edges; neuron: [number, number] };
export type Score = { loss: number; accuracy: number };
export type Moment = { epoch: number; train: Score; test: Score | null };
export type Regions = { winners: number[]; leads: number[]; borders: [Place, Place][] };
export type Unfolding = { points: [number, Place][]; mesh: Place[][]; line: Line | null };
export type Layer = Record<"bias" | "z" | "a" | "da" | "slope" | "dz", number[]>;
export type Term = { weight: number; input: number; product: number; gradient: number };
export type Probe = {
  chances: number[];
  guess: number;
  loss: number;
  layers: Layer[];
  edges: number[][];
  terms: Term[];
};
export type Failure = "diverged" | "dead" | "lost";
export type Progress = { now: Moment; history: Moment[]; failure: Failure | null };
export type Descent = {
  point: Point;
  rate: number;
  losses: [number, number];
  neurons: { layer: number; unit: number; moves: [number, number, number][] }[];
  whole: boolean;
};
export type Frame = {
  progress: Progress;
  regions: Regions;
  maps: number[][][];
  unfolding: Unfolding;
  probe: Probe;
  descent: Descent | null;
};

export type Export = {
  weights: number[];
  rust: string;
  python: string;
  expected: [Place, number[]][];
};

export type Reading = {
  header: boolean | null;
  encoding: string | null;
  delimiter: string | null;
  missing: string | null;
  decimalComma: boolean | null;
};
export type Choice = { x: string; y: string; label: string };
export type Columns = {
  names: string[];
  numeric: string[];
  choice: Choice;
  counters: string[];
  headless: boolean;
};
export type Picked = { cloud: Cloud; incomplete: number };
export type Opened = { columns: Columns; picked: { Ok: Picked } | { Err: string } };

/** Each request's details and its answer. */
export type Requests = {
  preview: [Data, Cloud];
  parse: [unknown, Setup];
  configure: [{ setup: Setup; restart: View[] }, Scene];
  learnt: [object, string];
  restore: [{ setup: Setup; learnt: string }, Scene];
  verdict: [object, Verdict];
  learn: [{ mistakes: number }, RuleProgress];
  train: [{ epochs: number; focus: Focus }, Frame];
  descend: [{ point: number }, null];
  export: [{ view: View; point: number }, Export];
};

/** The worker's messages. It replies to each in turn. */
export type Message = { module: WebAssembly.Module } | { json: string; file?: Uint8Array };
export type Reply = { json: string } | { error: string };
