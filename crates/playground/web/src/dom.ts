// Finding and making elements. Text only ever goes in as text.

export function byId(id: string): HTMLElement;
export function byId<T extends HTMLElement>(id: string, type: new () => T): T;
export function byId(id: string, type = HTMLElement): HTMLElement {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A radio button or a checkbox that looks like a button. */
export function chip(
  type: "radio" | "checkbox",
  name: string,
  value: string,
  ...face: (Node | string)[]
): HTMLLabelElement {
  return make("label", {}, make("input", { type, name, value }), make("span", {}, ...face));
}

export function inputsIn(group: HTMLElement): HTMLInputElement[] {
  return [...group.querySelectorAll("input")];
}

/** Checks the chips with these values, and no others. */
export function check(group: HTMLElement, ...values: string[]): void {
  for (const input of inputsIn(group)) input.checked = values.includes(input.value);
}

export function onChange(group: HTMLElement, listener: (value: string) => void): void {
  group.addEventListener("change", ({ target }) => listener((target as HTMLInputElement).value));
}

export function row(cell: "td" | "th", ...cells: (Node | string)[]): HTMLTableRowElement {
  return make("tr", {}, ...cells.map((content) => make(cell, {}, content)));
}

/** Leaves equal text alone, which spares a screen reader from repeating it. */
export function write(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Shows a message until the next one, or the next change. */
export function say(text: string): void {
  write("message-text", text && `${text[0]?.toUpperCase()}${text.slice(1)}.`);
  byId("message").classList.toggle("shown", text !== "");
  byId("retry").hidden = true;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
