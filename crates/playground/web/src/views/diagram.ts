// The network: a tile for each neuron, and an edge for each weight.

import type { App } from "../app.ts";
import { byId, check, make, onChange, write } from "../dom.ts";
import { brief, neuronName } from "../format.ts";
import { heatMap, Sheet } from "../paint.ts";
import type { Edges, Frame, Place } from "../protocol.ts";
import { layOut, type Tile } from "./layout.ts";

/** Past this many between two layers, only the strongest are drawn. */
const MOST_EDGES = 300;
const SHADES = 6;
const NOTES: Record<Edges, string> = {
  weights: "A tile is one neuron’s value all over the plane. An edge is a weight.",
  values: "For the ringed point: a tile is a neuron’s value, and an edge is weight × value.",
  gradients: "For the ringed point: a tile is ∂L/∂z, and an edge is ∂L/∂w.",
};

type Neuron = Tile & { button: HTMLElement; canvas: HTMLCanvasElement; text: HTMLElement };

export function diagramView(app: App): void {
  let neurons: Neuron[][] = [];
  let shape = "";
  onChange(byId("edges"), (edges) => app.look({ edges: edges as Edges }));
  byId("neurons").onkeydown = (event) => {
    const isTarget = ({ button }: Neuron) => button === event.target;
    const layer = neurons.findIndex((row) => row.some(isTarget));
    const unit = neurons[layer]?.findIndex(isTarget) ?? 0;
    const to = {
      ArrowLeft: neurons[layer - 1]?.[unit] ?? neurons[layer - 1]?.at(-1),
      ArrowRight: neurons[layer + 1]?.[unit] ?? neurons[layer + 1]?.at(-1),
      ArrowUp: neurons[layer]?.[unit - 1],
      ArrowDown: neurons[layer]?.[unit + 1],
    }[event.key];
    if (event.key.startsWith("Arrow")) event.preventDefault();
    to?.button.focus();
    to?.button.click();
  };

  app.on("frame", () => {
    const [{ frame, scene }, { focus, setup }] = [app, app.state];
    if (!frame) return;
    const widths = frame.maps.map((layer) => layer.length);
    const room = byId("diagram-room");
    const wanted = [
      widths,
      setup.design.inputs,
      scene.cloud.classes,
      room.clientWidth,
      room.clientHeight,
    ].join(" ");
    if (shape !== wanted) neurons = build(app, widths, room);
    shape = wanted;
    check(byId("edges"), focus.edges);
    paintTiles(app, frame, neurons);
    const thinned = frame.probe.edges.some((edges) => edges.length > MOST_EDGES);
    write("diagram-note", NOTES[focus.edges] + (thinned ? " The weakest are left out." : ""));
    paintEdges(frame.probe.edges, neurons, focus.edges === "gradients");
  });
}

/** Paints a neuron's map. One of several outputs has its class's colour, and others have their sign's. */
export function paintMap(
  canvas: HTMLCanvasElement,
  frame: Frame,
  layer: number,
  unit: number,
): void {
  const map = frame.maps[layer]?.[unit] ?? [0];
  const isClass = layer === frame.maps.length - 1 && frame.maps[layer]?.length !== 1;
  heatMap(canvas, map.length, (at) => {
    const value = map[at] ?? 0;
    return [isClass ? unit : Number(value > 0), Math.abs(value) / 130];
  });
}

function build(app: App, widths: number[], room: HTMLElement): Neuron[][] {
  const { width, layers } = layOut(widths, room.clientWidth, room.clientHeight);
  byId("diagram").style.width = `${width}px`;
  const neurons = layers.map((tiles, layer) =>
    tiles.map((tile, unit) => {
      const [canvas, text] = [make("canvas"), make("span")];
      const name = neuronName(app.state.setup.design, app.scene.cloud, layer, unit);
      const onclick = () => app.look({ neuron: [layer, unit] });
      const button = make("button", { title: name, ariaLabel: name, onclick }, canvas, text);
      if (layer === 0) button.dataset.name = name.replace("Input ", "");
      button.style.cssText = `left: ${tile.x}px; top: ${tile.y}px; --size: ${tile.size}px`;
      return { ...tile, button, canvas, text };
    }),
  );
  byId("neurons").replaceChildren(...neurons.flat().map(({ button }) => button));
  return neurons;
}

function paintTiles({ state: { focus } }: App, frame: Frame, neurons: Neuron[][]): void {
  const values = frame.probe.layers.map(({ a, da, dz }, layer) => {
    return focus.edges === "values" ? a : layer === 0 ? da : dz;
  });
  // Gradients share one scale, which shows them fading on their way back.
  const overall = largest(values.flat());
  neurons.forEach((row, layer) => {
    const scale = focus.edges === "values" ? Math.max(1, largest(values[layer] ?? [])) : overall;
    row.forEach(({ button, canvas, text, size }, unit) => {
      const chosen = layer === focus.neuron[0] && unit === focus.neuron[1];
      button.ariaPressed = `${chosen}`;
      button.tabIndex = chosen ? 0 : -1;
      const value = values[layer]?.[unit] ?? 0;
      text.textContent = focus.edges === "weights" || size < 26 ? "" : brief(value);
      if (focus.edges === "weights") paintMap(canvas, frame, layer, unit);
      else heatMap(canvas, 1, () => [Number(value > 0), (0.7 * Math.abs(value)) / scale]);
    });
  });
}

function largest(values: number[]): number {
  return values.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-30);
}

/** Edges of like strength are one path, since a stroke for each would be slow. */
function paintEdges(edges: number[][], neurons: Neuron[][], oneScale: boolean): void {
  const sheet = new Sheet(byId("wires", HTMLCanvasElement));
  const overall = largest(edges.flat());
  edges.forEach((values, layer) => {
    const [from = [], to = []] = [neurons[layer], neurons[layer + 1]];
    const scale = oneScale ? overall : Math.max(1, largest(values));
    const weakest = values.map(Math.abs).sort((a, b) => b - a)[MOST_EDGES] ?? 0;
    const paths: Place[][][] = Array.from({ length: 2 * SHADES }, () => []);
    values.forEach((value, at) => {
      const [start, end] = [from[at % from.length], to[Math.floor(at / from.length)]];
      if (!start || !end || Math.abs(value) <= weakest) return;
      const shade = Math.min(SHADES - 1, Math.floor((SHADES * Math.abs(value)) / scale));
      paths[2 * shade + Number(value > 0)]?.push(curve(start.out, end.in));
    });
    const thickest = values.length > 60 ? 1.8 : 4.5;
    paths.forEach((group, at) => {
      const strength = ((at >> 1) + 1) / SHADES;
      const alpha = (values.length > 60 ? 0.1 : 0.35) + 0.6 * strength;
      sheet.stroke(group, { colour: at % 2, width: 0.3 + thickest * strength, alpha });
    });
  });
}

function curve([x0, y0]: Place, [x1, y1]: Place): Place[] {
  return Array.from({ length: 17 }, (_, at) => {
    const share = at / 16;
    return [x0 + (x1 - x0) * share, y0 + (y1 - y0) * share * share * (3 - 2 * share)];
  });
}
