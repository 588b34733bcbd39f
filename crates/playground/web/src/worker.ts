// Runs the library, away from the page's thread.

import { Engine, initSync } from "../generated/engine.js";
import type { Message, Reply } from "./protocol.ts";

let engine: Engine;

function answer(message: Message): string {
  if ("module" in message) {
    initSync(message);
    engine = Engine.start();
    return "null";
  }
  return message.file ? Engine.open(message.file, message.json) : engine.answer(message.json);
}

addEventListener("message", ({ data }: MessageEvent<Message>) => {
  let reply: Reply;
  try {
    reply = { json: answer(data) };
  } catch (error) {
    reply = { error: error instanceof Error ? error.message : String(error) };
  }
  postMessage(reply);
});
