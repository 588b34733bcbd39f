// Opening a table. The panel is only ever about the file on the plane: a refused one has its own
// menus, in the message.

import type { App } from "../app.ts";
import { pack, unpack } from "../bytes.ts";
import { byId, reasonOf, say, write } from "../dom.ts";
import { count } from "../format.ts";
import type { Choice, Columns, Reading } from "../protocol.ts";
import { type OpenFile, type State, showData } from "../state.ts";
import { FileForm } from "./file-form.ts";

const MOST_MEGABYTES = 10;
const DETECT: Reading = {
  header: null,
  encoding: null,
  delimiter: null,
  missing: null,
  decimalComma: null,
};

/** A way to read a file. Without `columns`, they are guessed. */
type Attempt = { name: string; packed: string; reading: Reading; columns?: Columns };

export function fileControls(app: App): void {
  let refused: Attempt | undefined;

  const read = async (state: State, attempt: Attempt) => {
    let { columns } = attempt;
    try {
      const bytes = new Uint8Array(await (await unpack(attempt.packed)).arrayBuffer());
      const opened = await app.engine.open(bytes, attempt.reading, columns);
      columns = opened.columns;
      if ("Err" in opened.picked) throw new Error(opened.picked.Err);
      const { cloud, incomplete } = opened.picked.Ok;
      showData(state, { source: "file", own: cloud });
      state.file = { ...attempt, columns, incomplete, edited: false };
    } catch (error) {
      const { text, hasSetting } = explained(error);
      const how = attempt.reading === DETECT ? "" : " that way";
      say(`cannot show “${attempt.name}”${how}, so nothing has changed: ${text}`);
      refused = { ...attempt, columns };
      retry.show(attempt.reading, columns);
      retry.unfold(hasSetting);
      byId("retry").hidden = /picture|past the limit of \d+; open|is empty/.test(text);
    }
  };

  const reread = (from: () => Attempt | OpenFile | null | undefined) => {
    return (reading: Reading, choice: Choice) =>
      app.change((state) => {
        const { name, packed, columns } = from() ?? {};
        if (!name || !packed) return;
        return read(state, { name, packed, reading, columns: columns && { ...columns, choice } });
      });
  };
  const form = (id: string, prefix: string, from: Parameters<typeof reread>[0]) =>
    new FileForm(byId(id), prefix, reread(from));
  const panel = form("file-menus", "", () => app.state.file);
  const retry = form("retry", "retry-", () => refused);

  const picker = byId("picker", HTMLInputElement);
  const open = (file: File | undefined) => {
    if (!file) return;
    app.change(async (state) => {
      if (file.size > MOST_MEGABYTES * 1e6) {
        throw new Error(
          `“${file.name}” is past the limit of ${MOST_MEGABYTES} MB; open a table that is smaller`,
        );
      }
      await read(state, { name: file.name, packed: await pack(file), reading: DETECT });
    });
    picker.value = "";
  };
  picker.onchange = () => open(picker.files?.[0]);
  byId("open").onclick = () => picker.click();
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  });

  app.on("setup", () => {
    const { file, setup } = app.state;
    byId("file-panel").hidden = setup.data.source !== "file" || !file;
    if (setup.data.source !== "file" || !file) return;
    write("file-name", file.name);
    panel.show(file.reading, file.columns);
    byId("file-menus", HTMLFieldSetElement).disabled = file.packed === null;
    write("file-note", notesOn(file).join(" "));
  });
}

function notesOn({ columns, incomplete, edited, packed }: OpenFile): string[] {
  return [
    columns.headless && "The first row looks like data, so the columns are numbered.",
    ...columns.counters.map((name) => `“${name}” seems only to number the rows.`),
    incomplete > 0 && `Left out ${count(incomplete, "row")} with a gap.`,
    edited && "You have drawn or erased points since.",
    packed === null && "To choose other columns, open the file again.",
  ].filter((note) => note !== false);
}

const SETTINGS: Record<string, string> = {
  "no-header": "Header",
  encoding: "Encoding",
  delimiter: "Separator",
  missing: "Gap mark",
  decimal: "Decimal mark",
};

/** The library's remedies name the command's options. The page has settings in their place. */
function explained(error: unknown): { text: string; hasSetting: boolean } {
  const reason = reasonOf(error)
    .replace(/^the input(, |: )/, "")
    .replace(/^the input/, "it");
  const [, cause, remedy = ""] = /^(.*); (.*)$/s.exec(reason) ?? [];
  const option = / --([a-z-]+)/.exec(remedy)?.[1];
  const setting = SETTINGS[option ?? ""];
  const advice = setting
    ? `correct the file, or set “${setting}” below`
    : "save it as a plain CSV file";
  return { text: option ? `${cause}; ${advice}` : reason, hasSetting: setting !== undefined };
}
