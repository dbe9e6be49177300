import { parseQuantity } from "../../../model/quantity.js";

export type Grammar =
  | { readonly type: "integer" | "double" | "boolean" | "cpus" | "text" }
  | { readonly type: "size"; readonly bare: "b" | "m" }
  | { readonly type: "time"; readonly bare: "ms" | "s" };

/** The generated table has a part for each, under these names. */
export const GRAMMARS: Readonly<Record<string, Grammar>> = {
  ...Object.fromEntries((["integer", "double", "boolean", "cpus", "text"] as const).map((type) => [type, { type }])),
  bytes: { type: "size", bare: "b" },
  mebibytes: { type: "size", bare: "m" },
  seconds: { type: "time", bare: "s" },
  milliseconds: { type: "time", bare: "ms" },
};

export const MIB = 2 ** 20;
export const INT_MAX = 2 ** 31 - 1;

const MILLISECONDS = new Map(Object.entries({ us: 1e-3, ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 }));

export function isBare(text: string | undefined): boolean {
  return text !== undefined && /^\d+$/.test(text.trim());
}

/** Bytes in one of a size's units, which is given by its first letter. */
export function bytesIn(unit: string): number {
  return 1024 ** "bkmgtp".indexOf(unit.toLowerCase());
}

export function spellSize(mebibytes: number): string {
  return mebibytes % 1024 ? `${mebibytes}m` : `${mebibytes / 1024}g`;
}

function parseSizeMiB(text: string, bare: string): number | undefined {
  const match = /^(\d+)(?:(b)|([kmgtp])b?)?$/i.exec(text);
  const bytes = match ? Number(match[1]) * bytesIn(match[2] ?? match[3] ?? bare) : Infinity;
  // It must fit 64 bits in the key's own unit.
  return bytes / bytesIn(bare) < 2 ** 63 ? Math.floor(bytes / MIB) : undefined;
}

/** Spark cuts a time down to a whole number of the key's own unit, so `500ms` is 0 for a key in seconds. */
function parseMilliseconds(text: string, bare: "ms" | "s"): number | undefined {
  const match = /^(-?\d+)([a-z]*)$/.exec(text.toLowerCase());
  const unit = MILLISECONDS.get(match?.[2] || bare);
  if (!match || !unit || Math.abs(Number(match[1])) > 2 ** 63) return undefined;
  const step = bare === "s" ? 1000 : 1;
  return Math.trunc((Number(match[1]) * unit) / step) * step + 0;
}

function parseInteger(text: string): number | undefined {
  const value = /^[-+]?\d+$/.test(text) ? Number(text) : NaN;
  return value >= -INT_MAX - 1 && value <= INT_MAX ? value : undefined;
}

/** Java's syntax, which has a type suffix and hexadecimal fractions. */
export function parseDouble(text: string): number | undefined {
  if (/^[-+]?(NaN|Infinity|(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?[fFdD]?)$/.test(text)) return parseFloat(text);
  const hex = /^([-+]?)0x([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)[fd]?$/i.exec(text);
  const [, sign, whole = "", fraction = "", exponent] = hex ?? [];
  if (whole + fraction === "") return undefined;
  return (sign === "-" ? -1 : 1) * parseInt(whole + fraction, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
}

/** A size in whole MiB, a time in milliseconds, a boolean as 1 or 0, or a number; undefined if Spark refuses the text. */
export function parseValue(grammar: Grammar, written: string): number | undefined {
  // Java trims control characters and spaces, but not a non-breaking space.
  const text = /[\u00a0\u1680-\ufeff]/.test(written) ? written : written.trim();
  switch (grammar.type) {
    case "size":
      return parseSizeMiB(text, grammar.bare);
    case "time":
      return parseMilliseconds(text, grammar.bare);
    case "integer":
      return parseInteger(text);
    case "double":
      return parseDouble(text);
    case "boolean":
      return /^(true|false)$/i.test(text) ? Number(text.length === 4) : undefined;
    case "cpus":
      return parseQuantity(text);
    case "text":
      return 0;
  }
}
