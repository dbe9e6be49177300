const SIMPLE: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", a: "\x07", b: "\b", f: "\f", v: "\v" };
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|([^]))/g;

/** What a string literal starts with: its prefix in lower case, and its quotes. */
export function openingOf(literal: string): { readonly prefix: string; readonly quotes: string } {
  const [, prefix = "", quotes = ""] = /^([A-Za-z]*)("""|'''|"|')/.exec(literal) ?? [];
  return { prefix: prefix.toLowerCase(), quotes };
}

/** The value of the text between a literal's quotes. Undefined for bytes, and for a character given by name. */
export function decode(written: string, prefix: string): string | undefined {
  if (prefix.includes("b")) return undefined;
  if (!/[\\\r{}]/.test(written)) return written;
  let text = written.replace(/\r\n?/g, "\n");
  if (prefix.includes("f")) text = text.replace(/([{}])\1/g, "$1");
  if (prefix.includes("r")) return text;
  if (text.includes("\\N{")) return undefined;
  return text.replace(ESCAPE, (found, x?: string, u?: string, wide?: string, octal?: string, other?: string) => {
    if (other === undefined) return String.fromCodePoint(parseInt(x ?? u ?? wide ?? octal ?? "", octal ? 8 : 16));
    return other === "\n" ? "" : (SIMPLE[other] ?? (`\\'"`.includes(other) ? other : found));
  });
}
