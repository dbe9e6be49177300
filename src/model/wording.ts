import { UNKNOWN } from "./word.js";

/** A user's text inside a message: in double quotes, and cut if it is very long. */
export function quote(text: string): string {
  return `"${clip(text)}"`;
}

/** A text as it is shown: a stretch that cannot be read is an ellipsis, as is the end of a long one. */
export function clip(written: string, length = 80): string {
  const text = written.replaceAll(UNKNOWN, "…");
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : nouns}`;
}

/** "a, b and c". A long list ends with "and 5 more". */
export function listOf(items: readonly string[], conjunction = "and", most = 8): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}`;
}

/** Without the noise that float arithmetic leaves in the last digits. */
export function formatNumber(value: number): string {
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(12)));
}

/** A size for a message, in the family of units that makes it shortest. */
export function formatBytes(bytes: number): string {
  const inUnits = (base: number, units: readonly string[]): string => {
    const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log(bytes) / Math.log(base) + 1e-9) || 0));
    if (bytes === 0.5) return "half a byte";
    return bytes === 1 ? "1 byte" : `${Number((bytes / base ** power).toFixed(2))} ${units[power]}`;
  };
  const binary = bytes % 2 ** 20 === 0 && bytes % 1e6 !== 0;
  return binary
    ? inUnits(1024, ["bytes", "KiB", "MiB", "GiB", "TiB"])
    : inUnits(1000, ["bytes", "kB", "MB", "GB", "TB"]);
}

/** A text as one word of a shell line that is shown to the user. */
export function shellQuoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replace(/\p{C}|\p{Zl}|\p{Zp}/gu, "?").replaceAll("'", `'\\''`)}'`;
}
