// One point through one neuron, forward and backward, in numbers.

import type { App } from "../app.ts";
import { byId, row, write } from "../dom.ts";
import {
  ACTIVATIONS,
  className,
  neuronName,
  number,
  pair,
  percent,
  sourceName,
  valueOn,
} from "../format.ts";
import type { Layer } from "../protocol.ts";
import { exact, operand, operandsFor, toDigits, toPlaces } from "../sums.ts";
import { paintMap } from "./diagram.ts";

const times = (a: number, b: number) => a * b;

export function probeView(app: App): void {
  const move = (by: number) => () =>
    app.change(({ focus }) => {
      const { length } = app.scene.cloud.points;
      if (length > 0) focus.point = (focus.point + by + length) % length;
    });
  byId("previous-point").onclick = move(-1);
  byId("next-point").onclick = move(1);

  app.on("frame", () => {
    const [{ frame, scene }, { focus, setup }] = [app, app.state];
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

    write("neuron-name", neuronName(setup.design, cloud, layer, unit));
    paintMap(byId("neuron-map", HTMLCanvasElement), frame, layer, unit);
    const [forward, backward] = formulas(app, values, point.class);
    write("forward", forward);
    write("backward", backward);

    const rows = terms.map(({ input, weight, product, gradient }, at) => {
      const factors = operandsFor([input, weight], times, product).map(exact);
      const source = sourceName(setup.design, layer, at);
      return row("td", source, ...factors, number(product), number(gradient));
    });
    const [bias, dz] = [number(values.bias[unit]), number(values.dz[unit])];
    byId("terms").replaceChildren(
      ...rows,
      ...(layer ? [row("td", "bias", "1", bias, bias, dz)] : []),
    );
  });
}

function formulas({ state, scene }: App, values: Layer, label: number): [string, string] {
  const { focus, setup } = state;
  const [layer, unit] = focus.neuron;
  const of = (key: keyof Layer) => number(values[key][unit]);
  if (layer === 0) return [`a = ${of("a")}`, `∂L/∂a = ${of("da")}`];
  const sum = `z = Σ w × value ≈ ${of("z")}`;
  if (layer > setup.design.hidden.length) {
    const single = scene.cloud.classes.length === 2;
    const wanted = single ? label : Number(label === unit);
    // A chance close to its label needs more digits, or the difference would not come out.
    const [a = 0, dz = 0] = [values.a[unit], values.dz[unit]];
    const p = wanted === 1 && a > 0.5 ? toPlaces(1 + toDigits(dz, 3), 11) : toDigits(a, 3);
    const difference = exact(wanted === 1 ? toPlaces(p - 1, 11) : p);
    return [
      `${sum}\np = ${single ? "sigmoid" : "softmax"}(z) = ${exact(p)}`,
      `∂L/∂z = p − label\n= ${exact(p)} − ${wanted} = ${difference}`,
    ];
  }
  const f = ACTIVATIONS[setup.design.activation];
  const [da = 0, slope = 0, dz = 0] = [values.da[unit], values.slope[unit], values.dz[unit]];
  const [left, right] = operandsFor([da, slope], times, dz);
  return [
    `${sum}\na = ${f}(z) = ${of("a")}`,
    `∂L/∂z = ∂L/∂a × ${f}′(z)\n= ${exact(left)} × ${operand(right)} = ${of("dz")}`,
  ];
}
