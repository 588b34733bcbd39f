// The choice of data set, its noise and its test share.

import type { App } from "../app.ts";
import { byId, check, chip, make, onChange, write } from "../dom.ts";
import { count, percent, placeOf } from "../format.ts";
import { Plot } from "../paint.ts";
import type { Cloud, Data, Own, Toy } from "../protocol.ts";
import { BLANK, ownPoints, showData } from "../state.ts";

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

export async function dataControls(app: App): Promise<void> {
  const [noise, share] = [byId("noise", HTMLInputElement), byId("share", HTMLInputElement)];
  const tiles: { canvas: HTMLCanvasElement; cloud: () => Cloud | null }[] = [];
  const addTile = (source: Toy | Own, name: string, cloud: () => Cloud | null) => {
    const canvas = make("canvas", { className: source });
    byId("sources").append(chip("radio", "source", source, canvas, name));
    tiles.push({ canvas, cloud });
  };
  for (const [source, { name, noise }] of Object.entries(TOYS) as [Toy, (typeof TOYS)[Toy]][]) {
    const cloud = await app.engine.ask("preview", { ...app.state.setup.data, source, noise });
    addTile(source, name, () => cloud);
  }
  addTile("drawn", "Draw", () => ownPoints(app.state, "drawn"));
  addTile("file", "File", () => ownPoints(app.state, "file"));

  onChange(byId("sources"), (value) =>
    app.change((state) => {
      const source = value as Toy | Own;
      if (source === "drawn" || source === "file") {
        showData(state, { source, own: ownPoints(state, source) ?? BLANK });
      } else {
        showData(state, { source, noise: TOYS[source].noise, own: null });
      }
      if (source === "drawn") state.tool = 0;
    }),
  );
  const slide = (slider: HTMLInputElement, edit: (data: Data, value: number) => void) => {
    let gesture = Symbol();
    slider.onchange = () => (gesture = Symbol());
    slider.oninput = () => {
      const value = slider.valueAsNumber;
      app.change(({ setup }) => edit(setup.data, value), { gesture });
    };
  };
  slide(noise, (data, value) => (data.noise = value));
  slide(share, (data, value) => {
    data.testShare = value;
    data.own &&= dealt(data.own);
  });
  byId("reseed").onclick = () =>
    app.change(({ setup: { data } }) => (data.seed = (data.seed + 1) >>> 0));

  app.on("setup", () => {
    const { data } = app.state.setup;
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

/** Gives drawn points their turns, so that they too can be held out. */
function dealt(cloud: Cloud): Cloud {
  const seen = cloud.classes.map(() => 0);
  const points = cloud.points.map((point) => {
    const turn = seen[point.class] ?? 0;
    seen[point.class] = turn + 1;
    return { ...point, turn };
  });
  return { ...cloud, points };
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
