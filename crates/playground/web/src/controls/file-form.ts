// The menus that say how a file is read. One set is the panel's, and one a refused file's.

import { byId } from "../dom.ts";
import { optionsFor } from "../names.ts";
import type { Choice, Columns, Reading } from "../protocol.ts";

/** As many characters as a column's menu shows. */
const MENU_WIDTH = 19;
const ROLES = ["x", "y", "label"] as const;

export class FileForm {
  /** Fills `host` from the template, with `prefix` before each id. */
  constructor(
    host: HTMLElement,
    private prefix: string,
    onChange: (reading: Reading, choice: Choice) => void,
  ) {
    host.append(byId("file-form", HTMLTemplateElement).content.cloneNode(true));
    for (const part of host.querySelectorAll<HTMLElement>("[data-id]")) {
      part.id = prefix + part.dataset.id;
    }
    host.onchange = () => onChange(this.reading, this.choice);
  }

  show({ header, encoding, delimiter, missing, decimalComma }: Reading, columns?: Columns): void {
    const decimal = decimalComma === null ? null : decimalComma ? "," : ".";
    const values = { header, encoding, delimiter, missing, decimal };
    for (const [id, value] of Object.entries(values)) this.control(id).value = `${value ?? ""}`;
    byId(`${this.prefix}columns`).hidden = !columns;
    if (!columns) return;
    for (const role of ROLES) {
      const menu = this.control(`column-${role}`);
      const names = role === "label" ? columns.names : columns.numeric;
      menu.replaceChildren(...optionsFor(names, MENU_WIDTH));
      menu.value = menu.title = columns.choice[role];
    }
  }

  unfold(open: boolean): void {
    byId(`${this.prefix}reading`, HTMLDetailsElement).open = open;
  }

  private control(id: string): HTMLSelectElement | HTMLInputElement {
    return byId(this.prefix + id) as HTMLSelectElement | HTMLInputElement;
  }

  private get reading(): Reading {
    const text = (id: string) => this.control(id).value || null;
    const is = (id: string, value: string) => (text(id) === null ? null : text(id) === value);
    return {
      header: is("header", "true"),
      encoding: text("encoding"),
      delimiter: text("delimiter"),
      missing: text("missing"),
      decimalComma: is("decimal", ","),
    };
  }

  private get choice(): Choice {
    const [x = "", y = "", label = ""] = ROLES.map((role) => this.control(`column-${role}`).value);
    return { x, y, label };
  }
}
