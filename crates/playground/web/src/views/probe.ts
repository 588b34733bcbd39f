// One point through one neuron, forward and backward, in numbers.

import type { App } from "../app.ts";
import { byId, row, write } from "../dom.ts";
import {
  ACTIVATIONS,
  className,
  INPUTS,
  number,
  operand,
  pair,
  percent,
  valueOn,
} from "../format.ts";
import type { Layer } from "../protocol.ts";
import { neuronName, paintMap } from "./diagram.ts";

export function probeView(app: App): void {
  const move = (by: number) => () => {
    const { length } = app.scene.cloud.points;
    if (length > 0) app.look({ point: (app.focus.point + by + length) % length });
  };
  byId("previous-point").onclick = move(-1);
  byId("next-point").onclick = move(1);

  app.on("frame", () => {
    const { frame, focus, scene } = app;
    const [layer, unit] = focus.neuron;
    const [point, values] = [scene.cloud.points[focus.point], frame?.probe.layers[layer]];
    if (!frame || !point || !values) return;
    const { chances, guess, loss, terms } = frame.probe;
    const { cloud } = scene;
    const place = pair([valueOn(cloud.axes[0], point.x), valueOn(cloud.axes[1], point.y)], 4);
    const answer = `${className(cloud, guess)}, ${percent(chances[guess] ?? 0)} sure`;
    write(
      "probe-summary",
      `${place} is ${className(cloud, point.class)}. The network says ${answer}. Its loss is L\u00a0=\u00a0${number(loss)}.`,
    );

    write("neuron-name", neuronName(app, layer, unit));
    paintMap(byId("neuron-map", HTMLCanvasElement), frame, layer, unit);
    const [forward, backward] = formulas(app, values, point.class);
    write("forward", forward);
    write("backward", backward);

    const { inputs } = app.setup.design;
    const source = (at: number) => (layer === 1 ? INPUTS[inputs[at] ?? "x"] : `neuron ${at + 1}`);
    const rows = terms.map(({ input, weight, product, gradient }, at) =>
      row("td", source(at), ...[input, weight, product, gradient].map((value) => number(value))),
    );
    const [bias, dz] = [number(values.bias[unit]), number(values.dz[unit])];
    byId("terms").replaceChildren(
      ...rows,
      ...(layer ? [row("td", "bias", "1", bias, bias, dz)] : []),
    );
  });
}

function formulas({ focus, setup, scene }: App, values: Layer, label: number): [string, string] {
  const [layer, unit] = focus.neuron;
  const of = (key: keyof Layer) => number(values[key][unit]);
  if (layer === 0) return [`a = ${of("a")}`, `∂L/∂a = ${of("da")}`];
  const sum = `z = Σ w × value = ${of("z")}`;
  if (layer > setup.design.hidden.length) {
    const single = scene.cloud.classes.length === 2;
    const wanted = single ? label : Number(label === unit);
    return [
      `${sum}\np = ${single ? "sigmoid" : "softmax"}(z) = ${of("a")}`,
      `∂L/∂z = p − label\n= ${of("a")} − ${wanted} = ${of("dz")}`,
    ];
  }
  const f = ACTIVATIONS[setup.design.activation];
  return [
    `${sum}\na = ${f}(z) = ${of("a")}`,
    `∂L/∂z = ∂L/∂a × ${f}′(z)\n= ${of("da")} × ${operand(values.slope[unit])} = ${of("dz")}`,
  ];
}
