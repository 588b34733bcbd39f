// The page's end of the worker.

import { unpack } from "./bytes.ts";
import { byId } from "./dom.ts";
import type { Columns, Message, Opened, Reading, Reply, Requests } from "./protocol.ts";

export class Engine {
  private waiting: ((reply: Reply) => void)[] = [];

  private constructor(private worker: Worker) {
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.shift()?.(data);
  }

  /** The worker's code and the library are both text in the page. */
  static async start(): Promise<Engine> {
    const code = new Blob([byId("worker").textContent], { type: "text/javascript" });
    const engine = new Engine(new Worker(URL.createObjectURL(code)));
    const wasm = await unpack(byId("wasm").textContent);
    await engine.send({ module: await WebAssembly.compile(await wasm.arrayBuffer()) });
    return engine;
  }

  ask<K extends keyof Requests>(kind: K, details: Requests[K][0]): Promise<Requests[K][1]> {
    return this.send({ json: JSON.stringify({ [kind]: details }) });
  }

  /** The columns that are chosen in `earlier` stay so, if the table still has them. */
  open(file: Uint8Array, reading: Reading, earlier?: Columns): Promise<Opened> {
    const chosen = earlier ? [earlier.choice, earlier.names] : null;
    return this.send({ json: JSON.stringify({ reading, chosen }), file });
  }

  private async send<T>(message: Message): Promise<T> {
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.push(resolve);
      this.worker.postMessage(message);
    });
    if ("error" in reply) throw new Error(reply.error);
    return JSON.parse(reply.json);
  }
}
