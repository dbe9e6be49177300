// Finds Python's logical lines without parsing them.

const STRING = String.raw`"""[^]*?(?:(?<!\\)(?:\\\\)*"""|$)|'''[^]*?(?:(?<!\\)(?:\\\\)*'''|$)|"[^"\\\n]*(?:\\\r?[^][^"\\\n]*)*"?|'[^'\\\n]*(?:\\\r?[^][^'\\\n]*)*'?`;

const STRING_AT = new RegExp(STRING, "y");
const SIGN = /[\n#"'\\()[\]{}]/g;
/** No bracket goes on past a line that starts like this, so one that was left open loses only its own statement. */
const NEW_STATEMENT = /(?:def|class|import|async def) /y;

/** The offset after the line break that ends the logical line which starts at `start`. */
export function logicalLineEnd(text: string, start: number): number {
  let depth = 0;
  SIGN.lastIndex = start;
  while (SIGN.test(text)) {
    const next = SIGN.lastIndex;
    const sign = text.charAt(next - 1);
    if (sign === "\n") {
      NEW_STATEMENT.lastIndex = next;
      if (depth <= 0 || NEW_STATEMENT.test(text)) return next;
    } else if (sign === "#") {
      const end = text.indexOf("\n", next);
      SIGN.lastIndex = end < 0 ? text.length : end;
    } else if (sign === '"' || sign === "'") {
      STRING_AT.lastIndex = next - 1;
      STRING_AT.test(text);
      SIGN.lastIndex = STRING_AT.lastIndex;
    } else if (sign === "\\") SIGN.lastIndex += text[next] === "\r" ? 2 : 1;
    else depth += "([{".includes(sign) ? 1 : -1;
  }
  return text.length;
}

const TOKEN = new RegExp(String.raw`#.*|${STRING}|[()[\]{}]|\n(?=${NEW_STATEMENT.source})|$`, "g");

/** Each bracket that is never closed, with the text that it swallows. */
export function findOpenBrackets(text: string): { readonly start: number; readonly end: number }[] {
  const found: { start: number; end: number }[] = [];
  const open: number[] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "" || token === "\n") for (const start of open.splice(0)) found.push({ start, end: index });
    else if ("([{".includes(token)) open.push(index);
    else if (")]}".includes(token)) open.pop();
  }
  return found;
}
