// The user's own points. They outlast a look at other data, and every edit can be undone.

import type { App } from "./app.ts";
import type { Cloud, Data, Own } from "./protocol.ts";

const MOST_UNDONE = 50;

export const BLANK: Cloud = {
  points: [],
  classes: ["0", "1"],
  axes: [
    { name: "x", centre: 0, scale: 1 },
    { name: "y", centre: 0, scale: 1 },
  ],
  window: { centre: [0, 0], radius: 1.2 },
};

export class OwnPoints {
  kept: Record<Own, Cloud | null> = { drawn: null, file: null };
  private history: { data: Data; kept: Record<Own, Cloud | null> }[] = [];

  constructor(private app: App) {
    app.on("setup", () => {
      const { source, own } = app.setup.data;
      if (source === "drawn" || source === "file") this.kept = { ...this.kept, [source]: own };
    });
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  /** Marks the present as something to come back to. */
  remember(): void {
    const now = { data: this.app.setup.data, kept: this.kept };
    this.history = [...this.history.slice(1 - MOST_UNDONE), now];
  }

  undo(): void {
    const past = this.history.pop();
    if (!past) return;
    this.app.change((setup) => {
      this.kept = past.kept;
      setup.data = structuredClone(past.data);
    });
  }

  use(source: Own, cloud: Cloud): void {
    this.app.change(({ data }) => Object.assign(data, { source, own: structuredClone(cloud) }));
  }

  /** A data set that came with the page becomes a drawing when it is edited. */
  edit(edit: (cloud: Cloud) => void): void {
    this.app.change(({ data }) => {
      if (data.source !== "file") data.source = "drawn";
      data.own ??= structuredClone(this.app.scene.cloud);
      edit(data.own);
    });
  }
}
