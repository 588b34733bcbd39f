// Long names, cut so that they still differ.

/** How much of a name's start is always kept, and of what comes before its first difference. */
const [HEAD, LEAD] = [5, 3];

/** Each name in about `most` characters. Where two start alike, their middles go. */
export function shortened(names: string[], most: number): string[] {
  const sorted = names.toSorted();
  const short = names.map((name) => {
    const letters = [...name];
    if (letters.length <= most) return name;
    const at = sorted.indexOf(name);
    const shared = Math.max(...[at - 1, at + 1].map((near) => common(letters, sorted[near] ?? "")));
    if (shared < most - LEAD) return cut(letters, most);
    const room = most - HEAD - 1;
    const from = Math.min(shared - LEAD, letters.length - room);
    return `${letters.slice(0, HEAD).join("")}…${cut(letters.slice(from), room)}`;
  });
  const isRepeated = (name: string) => short.indexOf(name) !== short.lastIndexOf(name);
  return short.map((name, at) => (isRepeated(name) ? `${at + 1}. ${name}` : name));
}

/** A menu's options, with the whole name as the value and the tip. */
export function optionsFor(names: string[], most: number, values = names): HTMLOptionElement[] {
  const option = (text: string, at: number) =>
    Object.assign(new Option(text, values[at]), { title: names[at] });
  return shortened(names, most).map(option);
}

function common(letters: string[], other: string): number {
  const others = [...other];
  const differs = letters.findIndex((letter, at) => letter !== others[at]);
  return differs < 0 ? letters.length : differs;
}

function cut(letters: string[], most: number): string {
  return letters.length <= most ? letters.join("") : `${letters.slice(0, most - 1).join("")}…`;
}
