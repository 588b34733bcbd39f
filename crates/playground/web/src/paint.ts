// Drawing on canvases, in the colours of the style sheet.

import { make } from "./dom.ts";
import type { Line, Place, Window } from "./protocol.ts";

export const dark = matchMedia("(prefers-color-scheme: dark)");
const colours = new Map<string, string>();

/** One of the page's colours by name, or a class's by number. */
export function colour(name: string | number): string {
  const key = `${dark.matches} ${name}`;
  const variable = typeof name === "number" ? `--class-${name}` : `--${name}`;
  const value = colours.get(key) ?? getComputedStyle(document.body).getPropertyValue(variable);
  colours.set(key, value);
  return value;
}

function polygon(corners: number, turn: number, ...radii: number[]): Place[] {
  return Array.from({ length: corners }, (_, at) => {
    const [angle, radius] = [2 * Math.PI * (turn + at / corners), radii[at % radii.length] ?? 1];
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}

/** A shape for each class, so that colour is never the only difference. */
const SHAPES = [
  polygon(20, 0, 1),
  polygon(3, 0, 1.4),
  polygon(4, 1 / 8, 1.28),
  polygon(4, 0, 1.3),
  polygon(3, 1 / 2, 1.4),
  polygon(10, 0, 1.5, 0.7),
  polygon(8, 0, 1.5, 0.6),
  polygon(8, 1 / 8, 1.5, 0.6),
];

/** A class's shape as an element, to stand beside its name. */
export function glyph(index: number): HTMLElement {
  const corners = SHAPES[index]?.map(([x, y]) => `${50 + 33 * x}% ${52 + 33 * y}%`);
  const element = make("i", { className: "glyph" });
  element.style.clipPath = `polygon(${corners})`;
  element.style.background = `var(--class-${index})`;
  return element;
}

/** Fills a canvas with a square of cells, each a colour and an opacity from 0 to 1. */
export function heatMap(
  canvas: HTMLCanvasElement,
  cells: number,
  cell: (at: number) => [number, number],
): HTMLCanvasElement {
  const side = Math.sqrt(cells);
  const palette = SHAPES.map((_, index) => Number.parseInt(colour(index).slice(1), 16));
  const image = new ImageData(side, side);
  const pixels = new DataView(image.data.buffer);
  for (let at = 0; at < cells; at++) {
    const [index, opacity] = cell(at);
    pixels.setUint32(4 * at, ((palette[index] ?? 0) << 8) | (255 * opacity));
  }
  if (canvas.width !== side) [canvas.width, canvas.height] = [side, side];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

export type Pen = { colour: string | number; width?: number; alpha?: number; dash?: number[] };

/** A cleared canvas that is drawn on in CSS pixels. */
export class Sheet {
  readonly context: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;

  /** The size is that of `like`, for a canvas that is not in the page. */
  constructor(canvas: HTMLCanvasElement, like = canvas) {
    [this.width, this.height] = [like.clientWidth || 1, like.clientHeight || 1];
    canvas.width = Math.ceil(this.width * devicePixelRatio);
    canvas.height = Math.ceil(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.lineJoin = this.context.lineCap = "round";
    this.context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  }

  /** Where a place is on the canvas. */
  pixel(place: Place): Place {
    return place;
  }

  stroke(paths: Place[][], pen: Pen): void {
    this.trace(paths, pen).stroke();
  }

  fill(paths: Place[][], pen: Pen): void {
    this.trace(paths, pen).fill();
  }

  /** A class's shape, solid or as an outline. */
  mark(place: Place, index: number, radius: number, look: "solid" | "hollow" | "faint"): void {
    const [x, y] = this.pixel(place);
    const context = this.dip({ colour: index, alpha: look === "faint" ? 0.45 : 1 });
    for (const [u, v] of SHAPES[index] ?? []) context.lineTo(x + radius * u, y + radius * v);
    context.closePath();
    if (look === "hollow") context.fillStyle = colour("card");
    else context.strokeStyle = colour("card");
    context.lineWidth = Math.min(radius / (look === "hollow" ? 2.4 : 4), 2);
    context.fill();
    if (look !== "faint") context.stroke();
  }

  /** A mark too small to have a shape. */
  dot(place: Place, index: number): void {
    const [x, y] = this.pixel(place);
    this.dip({ colour: index }).fillRect(x - 0.8, y - 0.8, 1.6, 1.6);
  }

  ring(place: Place, radius: number, pen: Pen = { colour: "ink", width: 2 }): void {
    this.dip(pen).arc(...this.pixel(place), radius, 0, 2 * Math.PI);
    this.context.stroke();
  }

  /** `at` is in pixels. The text has a halo, so that it reads on any ground. */
  label(text: string, at: Place, align: CanvasTextAlign, ink: string | number = "muted"): void {
    const context = this.dip({ colour: "card", width: 3, alpha: 0.6 });
    context.textAlign = align;
    context.textBaseline = "middle";
    context.strokeText(text, ...at);
    this.dip({ colour: ink }).fillText(text, ...at);
  }

  image(canvas: HTMLCanvasElement): void {
    this.dip({ colour: "ink" }).drawImage(canvas, 0, 0, this.width, this.height);
  }

  private trace(paths: Place[][], pen: Pen): CanvasRenderingContext2D {
    const context = this.dip(pen);
    for (const path of paths) {
      for (const [at, place] of path.entries()) {
        context[at ? "lineTo" : "moveTo"](...this.pixel(place));
      }
    }
    return context;
  }

  private dip(pen: Pen): CanvasRenderingContext2D {
    const { context } = this;
    context.strokeStyle = context.fillStyle = colour(pen.colour);
    context.lineWidth = pen.width ?? 1;
    context.globalAlpha = pen.alpha ?? 1;
    context.setLineDash(pen.dash ?? []);
    context.beginPath();
    return context;
  }
}

/** A sheet that shows a window on the plane. */
export class Plot extends Sheet {
  constructor(
    canvas: HTMLCanvasElement,
    readonly window: Window,
    like = canvas,
  ) {
    super(canvas, like);
  }

  override pixel([x, y]: Place): Place {
    const { centre, radius } = this.window;
    const [u, v] = [(x - centre[0]) / radius, (centre[1] - y) / radius];
    return [((u + 1) * this.width) / 2, ((v + 1) * this.height) / 2];
  }

  /** The part of the window where the line's score is at least zero, and the line's two ends. */
  cut([a, b, c]: Line): { side: Place[]; ends: Place[] } {
    const { centre, radius } = this.window;
    const corners = polygon(4, 1 / 8, 1.5 * radius).map(
      ([x, y]): Place => [centre[0] + x, centre[1] + y],
    );
    const score = ([x, y]: Place) => a * x + b * y + c;
    const [side, ends]: [Place[], Place[]] = [[], []];
    corners.forEach((from, at) => {
      const to = corners[(at + 1) % 4] ?? from;
      if (score(from) >= 0) side.push(from);
      if (score(from) >= 0 === score(to) >= 0) return;
      const share = score(from) / (score(from) - score(to));
      const end: Place = [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])];
      side.push(end);
      ends.push(end);
    });
    return { side, ends };
  }

  /** Tints the two sides of a line, and draws it. A score of zero is on the second side. */
  divide(line: Line, [below, above]: [string | number, number], width = 2): void {
    const [a, b, c] = line;
    if (a || b || c) this.fill([this.cut([-a, -b, -c]).side], { colour: below, alpha: 0.16 });
    this.fill([this.cut(line).side], { colour: above, alpha: 0.18 });
    this.stroke([this.cut(line).ends], { colour: "ink", width });
  }
}

/** Round numbers between two values, about `wanted` of them. */
export function ticks(low: number, high: number, wanted: number): number[] {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 2 * wanted);
  return Array.from({ length }, (_, at) => (first + at) * step + 0);
}

/** The size of a mark, smaller in a crowd. */
export function markRadius(points: number, width: number): number {
  return Math.max(1.4, (width / 46) * Math.min(1, 2.3 / points ** 0.29));
}
