// A link holds the set-up after its `#`, a part that browsers send to no server.

import type { App } from "../app.ts";
import { deflate, fromBase64, inflate, toBase64 } from "../bytes.ts";
import { reasonOf, say } from "../dom.ts";
import type { OwnPoints } from "../own.ts";

/** The format's version. */
const PREFIX = "#1.";

export async function linkTo({ view, setup }: App): Promise<string> {
  const packed = await deflate(new Blob([JSON.stringify({ view, setup })]));
  return new URL(PREFIX + (await toBase64(packed)), location.href).href;
}

async function unpack(hash: string): Promise<{ view?: unknown; setup?: unknown }> {
  if (!hash.startsWith(PREFIX)) throw new Error("it is not one that this page made");
  try {
    return JSON.parse(await (await inflate(fromBase64(hash.slice(PREFIX.length)))).text()) ?? {};
  } catch {
    throw new Error("it is cut short or damaged; copy the whole of it again");
  }
}

export async function followLinks(app: App, own: OwnPoints): Promise<void> {
  const follow = async () => {
    if (!location.hash) return;
    try {
      const link = await unpack(location.hash);
      const setup = await app.engine.ask("parse", link.setup ?? null);
      if (own.kept.drawn || own.kept.file) own.remember();
      app.show(link.view === "network" ? "network" : "perceptron");
      app.change((old) => Object.assign(old, setup), ["perceptron", "network"]);
    } catch (error) {
      const reason = reasonOf(error).replace(/ at line \d+ column \d+$/, "");
      say(`the link cannot be opened: ${reason}`);
    }
  };
  addEventListener("hashchange", follow);
  await follow();
}
