// The dialog with the weights, the programs that load them, and the link.

import type { App } from "../app.ts";
import { byId, check, onChange, reasonOf, row, say, write } from "../dom.ts";
import { className, pair } from "../format.ts";
import type { Export } from "../protocol.ts";
import { linkTo } from "./link.ts";

export function takeAwayControls(app: App): void {
  const dialog = byId("takeaway", HTMLDialogElement);
  const link = byId("link", HTMLInputElement);
  byId("take").onclick = async () => {
    try {
      await app.pause();
      link.value = await linkTo(app.state);
      byId("link-points").hidden = app.state.setup.data.own === null;
      byId("model").hidden = !app.ready;
      const { view, focus } = app.state;
      if (app.ready) show(app, await app.engine.ask("export", { view, point: focus.point }));
      dialog.showModal();
    } catch (error) {
      say(reasonOf(error));
    }
  };
  byId("close").onclick = () => dialog.close();
  dialog.onclick = ({ target }) => {
    if (target === dialog) dialog.close();
  };

  const speak = (language: string) => {
    check(byId("languages"), language);
    for (const id of ["rust", "python"]) {
      byId(id).hidden = byId(`download-${id}`).hidden = id !== language;
    }
  };
  onChange(byId("languages"), speak);
  speak("rust");
  copies("copy-link", () => link.value);
  copies("copy-code", () => byId(byId("rust").hidden ? "python" : "rust").textContent);
  link.onfocus = () => link.select();
}

function offer(id: string, name: string, content: BlobPart): void {
  const anchor = byId(id, HTMLAnchorElement);
  URL.revokeObjectURL(anchor.href);
  anchor.href = URL.createObjectURL(new Blob([content]));
  anchor.download = name;
  write(id, `Download ${name}`);
}

function show({ state: { view }, scene }: App, { weights, rust, python, expected }: Export): void {
  offer("download", `${view}.safetensors`, new Uint8Array(weights));
  offer("download-rust", "main.rs", rust);
  offer("download-python", `${view}.py`, python);
  write("rust", rust);
  write("python", python);

  const names = scene.cloud.classes.map((_, at) => className(scene.cloud, at));
  const heads = view === "perceptron" ? ["Fires"] : names.slice(Number(names.length === 2));
  const digits = view === "perceptron" ? 0 : 4;
  byId("expected").replaceChildren(
    row("th", "Point", ...heads),
    ...expected.map(([point, answers]) =>
      row("td", pair(point, 12), ...answers.map((answer) => answer.toFixed(digits))),
    ),
  );
}

function copies(id: string, text: () => string): void {
  byId(id).onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      write(id, "Copied");
    } catch {
      write(id, "Select it and copy");
    }
    setTimeout(() => write(id, "Copy"), 2000);
  };
}
