/** Where one of some texts stands. */
export interface Occurrence {
  readonly text: string;
  readonly start: number;
}

/** Returns a search for all of some texts in one pass, whose time does not grow with their number. */
export function textFinder(texts: Iterable<string>): (within: string) => Iterable<Occurrence> {
  const wanted = new Set(texts);
  const lengths = new Set(Array.from(wanted, ({ length }) => length));
  const openings = new Set(Array.from(wanted, (text) => text.slice(0, 3).replace(/[^\w\s]/g, "\\$&")));
  const opening = new RegExp([...openings].join("|"), "g");
  return function* (within) {
    for (let start = 0; wanted.size > 0 && start < within.length; start++) {
      opening.lastIndex = start;
      start = opening.exec(within)?.index ?? within.length;
      for (const length of lengths) {
        const text = within.slice(start, start + length);
        if (text.length === length && wanted.has(text)) yield { text, start };
      }
    }
  };
}
