// The choice of data set, its noise and its test share.

import type { App } from "../app.ts";
import { byId, check, chip, make, onChange, write } from "../dom.ts";
import { count, percent, placeOf } from "../format.ts";
import { BLANK, type OwnPoints } from "../own.ts";
import { Plot } from "../paint.ts";
import type { Cloud, Own, Toy } from "../protocol.ts";

/** Each with the noise that it starts with. */
export const TOYS: Record<Toy, { name: string; noise: number }> = {
  and: { name: "AND", noise: 0 },
  or: { name: "OR", noise: 0 },
  nand: { name: "NAND", noise: 0 },
  xor: { name: "XOR", noise: 0 },
  blobs: { name: "Blobs", noise: 0.2 },
  fourBlobs: { name: "4 blobs", noise: 0.25 },
  circles: { name: "Circles", noise: 0.07 },
  checkerboard: { name: "Board", noise: 0 },
  moons: { name: "Moons", noise: 0.12 },
  spirals: { name: "Spirals", noise: 0.02 },
};

export async function dataControls(app: App, own: OwnPoints): Promise<void> {
  const [noise, share] = [byId("noise", HTMLInputElement), byId("share", HTMLInputElement)];
  const tiles: { canvas: HTMLCanvasElement; cloud: () => Cloud | null }[] = [];
  const addTile = (source: Toy | Own, name: string, cloud: () => Cloud | null) => {
    const canvas = make("canvas", { className: source });
    byId("sources").append(chip("radio", "source", source, canvas, name));
    tiles.push({ canvas, cloud });
  };
  for (const [source, { name, noise }] of Object.entries(TOYS) as [Toy, (typeof TOYS)[Toy]][]) {
    const cloud = await app.engine.ask("preview", { ...app.setup.data, source, noise });
    addTile(source, name, () => cloud);
  }
  addTile("drawn", "Draw", () => own.kept.drawn);
  addTile("file", "File", () => own.kept.file);

  onChange(byId("sources"), (value) => {
    const source = value as Toy | Own;
    if (source === "drawn" || source === "file") {
      own.use(source, own.kept[source] ?? BLANK);
    } else {
      app.change(({ data }) =>
        Object.assign(data, { source, noise: TOYS[source].noise, own: null }),
      );
    }
  });
  noise.oninput = () => app.change(({ data }) => (data.noise = noise.valueAsNumber));
  share.oninput = () => app.change(({ data }) => (data.testShare = share.valueAsNumber));
  byId("reseed").onclick = () => app.change(({ data }) => (data.seed = (data.seed + 1) >>> 0));

  app.on("setup", () => {
    const { data } = app.setup;
    check(byId("sources"), data.source);
    noise.valueAsNumber = data.noise;
    share.valueAsNumber = data.testShare;
    write("noise-value", data.noise.toFixed(2));
    write("share-value", percent(data.testShare));
    byId("noise-row").hidden = byId("reseed").hidden = !(data.source in TOYS);
    const held = app.scene.heldOut.filter(Boolean).length;
    const trained = app.scene.heldOut.length - held;
    write(
      "census",
      held
        ? `${count(trained)} to train on, ${count(held)} to test (hollow)`
        : count(trained, "point"),
    );
    for (const { canvas, cloud } of tiles) thumbnail(canvas, cloud() ?? BLANK);
  });
}

function thumbnail(canvas: HTMLCanvasElement, { points, window }: Cloud): void {
  const plot = new Plot(canvas, { ...window, radius: 1.08 * window.radius });
  const stride = Math.ceil(points.length / 800);
  canvas.classList.toggle("blank", points.length === 0);
  for (const point of points.filter(({ turn }) => turn % stride === 0)) {
    if (points.length <= 12) plot.mark(placeOf(point), point.class, 4, "solid");
    else plot.dot(placeOf(point), point.class);
  }
}
