// The page's end of the worker.

import { fromBase64, inflate } from "./bytes.ts";
import { byId } from "./dom.ts";
import type { Columns, Message, Reading, Reply, Requests } from "./protocol.ts";

export class Engine {
  private waiting: ((reply: Reply) => void)[] = [];

  private constructor(private worker: Worker) {
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.shift()?.(data);
  }

  /** The worker's code and the library are both text in the page. */
  static async start(): Promise<Engine> {
    const code = new Blob([byId("worker").textContent], { type: "text/javascript" });
    const engine = new Engine(new Worker(URL.createObjectURL(code)));
    const wasm = await inflate(fromBase64(byId("wasm").textContent));
    await engine.send({ module: await WebAssembly.compile(await wasm.arrayBuffer()) });
    return engine;
  }

  ask<K extends keyof Requests>(kind: K, details: Requests[K][0]): Promise<Requests[K][1]> {
    return this.send({ json: JSON.stringify({ [kind]: details }) });
  }

  open(file: Uint8Array, reading: Reading): Promise<Columns> {
    return this.send({ json: JSON.stringify(reading), file });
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
