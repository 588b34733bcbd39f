// A link holds the set-up after its `#`, a part that browsers send to no server.

import type { App } from "../app.ts";
import { pack, unpack } from "../bytes.ts";
import { reasonOf } from "../dom.ts";
import { type State, showSetup } from "../state.ts";

/** The format's version. */
const PREFIX = "#1.";

export async function linkTo({ view, setup }: State): Promise<string> {
  const packed = await pack(new Blob([JSON.stringify({ view, setup })]));
  return new URL(PREFIX + packed, location.href).href;
}

async function contentsOf(hash: string): Promise<{ view?: unknown; setup?: unknown }> {
  if (!hash.startsWith(PREFIX)) throw new Error("it is not one that this page made");
  try {
    return JSON.parse(await (await unpack(hash.slice(PREFIX.length))).text()) ?? {};
  } catch {
    throw new Error("it is cut short or damaged; copy the whole of it again");
  }
}

export function followLinks(app: App): void {
  const open = async (state: State, hash: string) => {
    try {
      const link = await contentsOf(hash);
      const setup = await app.engine.ask("parse", link.setup ?? null);
      showSetup(state, link.view === "network" ? "network" : "perceptron", setup);
      // The point that was being followed is not among the link's.
      state.focus.point = 0;
      if (setup.data.source === "file") state.file = null;
    } catch (error) {
      const reason = reasonOf(error).replace(/ at line \d+ column \d+$/, "");
      throw new Error(`the link cannot be opened: ${reason}`);
    }
    // Left in the address, it would replace the work at the next reload.
    history.replaceState(null, "", location.pathname + location.search);
  };
  const follow = () => {
    const { hash } = location;
    if (hash) app.change((state) => open(state, hash), { restart: ["perceptron", "network"] });
  };
  addEventListener("hashchange", follow);
  follow();
}
