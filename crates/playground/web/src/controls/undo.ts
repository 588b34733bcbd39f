// Undo and Redo, by button or by keyboard.

import type { App } from "../app.ts";
import { byId } from "../dom.ts";

export function undoControls(app: App): void {
  for (const way of ["undo", "redo"] as const) {
    const button = byId(way, HTMLButtonElement);
    button.onclick = () => app.travel(way);
    app.on("setup", () => (button.disabled = app.history[way].length === 0));
  }
  addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, shiftKey, target } = event;
    const isTyping = (target as Element).matches("[type=text], [type=number], dialog *");
    if (key.toLowerCase() !== "z" || !(ctrlKey || metaKey) || isTyping) return;
    event.preventDefault();
    app.travel(shiftKey ? "redo" : "undo");
  });
}
