// Opening a table, and choosing its columns.

import type { App } from "../app.ts";
import { byId, reasonOf, say, write } from "../dom.ts";
import { count } from "../format.ts";
import type { OwnPoints } from "../own.ts";

const MOST_MEGABYTES = 10;

export function fileControls(app: App, own: OwnPoints): void {
  const select = (id: string) => byId(id, HTMLSelectElement);
  const [x, y, label] = [select("column-x"), select("column-y"), select("column-label")];
  const [header, encoding, decimal] = [select("header"), select("encoding"), select("decimal")];
  const [delimiter, missing] = [select("delimiter"), byId("missing", HTMLInputElement)];
  const settings = [header, encoding, delimiter, missing, decimal];
  const picker = byId("picker", HTMLInputElement);
  /** The latest file, kept even if it was refused, so that it can be read in another way. */
  let file: File | undefined;

  const pick = async () => {
    try {
      const choice = { x: x.value, y: y.value, label: label.value };
      const { cloud, incomplete } = await app.engine.ask("pick", choice);
      own.remember();
      own.use("file", cloud);
      write("file-note", incomplete ? `Left out ${count(incomplete, "row")} with a gap.` : "");
    } catch (error) {
      write("file-note", "These columns cannot be shown, so the points are as they were.");
      explain(error);
    }
  };

  const read = async () => {
    if (!file) return;
    byId("file-panel").hidden = false;
    try {
      if (file.size > MOST_MEGABYTES * 1e6) {
        throw new Error(`it is past the limit of ${MOST_MEGABYTES} MB; open a sample of its rows`);
      }
      const columns = await app.engine.open(new Uint8Array(await file.arrayBuffer()), {
        header: header.value ? header.value === "first" : null,
        encoding: encoding.value || null,
        delimiter: delimiter.value || null,
        missing: missing.value || null,
        decimalComma: decimal.value ? decimal.value === "," : null,
      });
      offer(x, columns.numeric, columns.choice.x);
      offer(y, columns.numeric, columns.choice.y);
      offer(label, columns.names, columns.choice.label);
      write("file-name", file.name);
      byId("headless").hidden = !columns.headless;
      byId("columns").hidden = false;
      await pick();
    } catch (error) {
      explain(error, `cannot use “${file.name}”: `);
    }
  };

  const open = (chosen: File | undefined) => {
    if (!chosen) return;
    file = chosen;
    for (const control of [...settings, picker]) control.value = "";
    read();
  };
  picker.onchange = () => open(picker.files?.[0]);
  byId("open").onclick = () => picker.click();
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  });
  for (const menu of [x, y, label]) menu.onchange = pick;
  for (const control of settings) control.onchange = read;
  // The panel also opens for a file that was refused, and then stays until other data is chosen.
  let { source } = app.setup.data;
  app.on("setup", () => {
    if (source === app.setup.data.source) return;
    source = app.setup.data.source;
    byId("file-panel").hidden = source !== "file" || !file;
  });
}

function offer(menu: HTMLSelectElement, names: string[], chosen: string): void {
  menu.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

const SETTINGS: Record<string, string> = {
  "no-header": "Header",
  encoding: "Encoding",
  delimiter: "Separator",
  missing: "Gap mark",
  decimal: "Decimal mark",
};

/** The library's remedies name the command's options. The page has settings in their place. */
function explain(error: unknown, preface = ""): void {
  const reason = reasonOf(error)
    .replace(/^the input(, |: )/, "")
    .replace(/^the input/, "it");
  const [, cause, remedy = ""] = /^(.*); (.*)$/s.exec(reason) ?? [];
  const option = / --([a-z-]+)/.exec(remedy)?.[1];
  const setting = SETTINGS[option ?? ""];
  const advice = setting
    ? `correct the file, or set “${setting}” under “How to read it”`
    : "save it as a plain CSV file";
  if (setting) byId("reading", HTMLDetailsElement).open = true;
  say(preface + (option ? `${cause}; ${advice}` : reason));
}
