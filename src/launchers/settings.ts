// A launch's settings, which come in layers, and the arithmetic on its sizes.
import { type Recorder, report } from "../model/fact.js";
import type { Span } from "../model/source.js";
import { isSlip } from "../model/spelling.js";
import { clip, quote } from "../model/wording.js";
import { entriesOf, explainUnknown, itemsOf, type Node, scalarValue } from "../value/node.js";
import { DEVICE_COUNT, type Size } from "./topics.js";

export interface Setting {
  /** As the user wrote it. */
  readonly name: string;
  readonly nameAt?: Span;
  readonly value: Node;
  readonly assumption?: string | undefined;
}

/** Finds a setting by its key: the dotted path, with underscores for dashes. */
export type Layer = (key: string) => Setting | undefined;

/** Each function takes the spellings of one key, with blanks between them. */
export interface Settings {
  readonly find: (keys: string) => Setting | undefined;
  readonly text: (keys: string) => string | undefined;
  /** Undefined if it cannot be read. */
  readonly isOn: (keys: string) => boolean | undefined;
  /** With "all", or a word such as "auto" for a value, the launcher takes the devices that it finds. */
  readonly size: (keys: string, fallback?: number | "all") => Size;
  /** How many devices there must be for a list of their numbers, if the setting is such a list. */
  readonly reach: (keys: string) => Size | undefined;
  /** The keys that have been looked for so far. */
  readonly asked: ReadonlySet<string>;
}

export function toKey(name: string): string {
  return name.replace(/^[-+]+/, "").replaceAll("-", "_");
}

/** A config, or a call's keywords, whose keys stand under `prefix`. */
export function treeLayer(tree: Node | undefined, prefix = ""): Layer {
  return (key) => {
    let value = key.startsWith(prefix) ? tree : undefined;
    for (const step of key.slice(prefix.length).split("."))
      value = entriesOf(value).find(({ name }) => toKey(name) === step)?.value;
    return value && scalarValue(value) !== null ? { name: key, value } : undefined;
  };
}

const MOST_INTERPOLATIONS = 8;

/** The first layer that has a key wins. `open` says why a setting that none has may still be set. */
export function layerSettings(layers: readonly Layer[], at: Span, open?: string): Settings {
  const asked = new Set<string>();

  function find(keys: string, depth = 0): Setting | undefined {
    for (const key of keys.split(" ")) asked.add(key);
    const found = layers.flatMap((layer) => keys.split(" ").flatMap((key) => layer(key) ?? []))[0];
    const other = /^\$\{(\w[\w.]*)\}$/.exec(String(scalarValue(found?.value)))?.[1];
    return (other && depth < MOST_INTERPOLATIONS && find(other, depth + 1)) || found;
  }
  function text(keys: string): string | undefined {
    const node = find(keys)?.value;
    const values = node?.kind === "sequence" && !node.open ? itemsOf(node).map(scalarValue) : [scalarValue(node)];
    if (values.includes(undefined)) return undefined;
    return node?.kind === "sequence" ? `[${values.join()}]` : String(values[0]);
  }
  function stated({ name, value: node, assumption }: Setting, value: number, shown: unknown = value): Size {
    return { value, at: node, text: `${name} ${clip(String(shown))}`, parts: [node], assumption };
  }
  function size(keys: string, fallback: number | "all" = 1): Size {
    const [setting, written = ""] = [find(keys), text(keys)];
    const least = { value: fallback === 0 ? 0 : 1, at, text: "", parts: [] };
    const [key] = keys.split(" ");
    if (!setting && open) return { ...least, unknown: `its ${key} is not known, because ${open}` };
    if (setting ? /^(auto|gpu|-1)$/.test(written) : fallback === "all") return { ...least, takesAll: true };
    if (!setting && Number(fallback) < 2) return least;
    if (!setting) return { ...least, value: Number(fallback), text: `${key} ${fallback} by default` };
    // Of a range, as in `--nnodes 1:4`, the least will do.
    const [, count, most] = /^(\d{1,9})(:\d+)?$/.exec(written) ?? [];
    if (count) return { ...stated(setting, Number(count)), ...(most && { takesAll: true }) };
    const { name, value } = setting;
    const unknown = value.kind === "unknown" ? explainUnknown(name, value) : `${name} is no plain count`;
    return { ...least, at: value, unknown };
  }
  return {
    asked,
    find,
    text,
    size,
    isOn: (keys) =>
      find(keys) ? { true: true, false: false }[text(keys)?.toLowerCase() ?? ""] : open ? undefined : false,
    reach(keys) {
      const [setting, written = ""] = [find(keys), text(keys)];
      const ids = /^(?:\[|[\w.-]+:|(?=\d+,))([\d, ]+)\]?$/.exec(written)?.[1]?.match(/\d+/g);
      const most = ids?.reduce((high, id) => Math.max(high, Number(id) + 1), 0);
      return setting && most ? { ...stated(setting, most, written), takesAll: true } : undefined;
    },
  };
}

export const COUNT = new RegExp(`(?:^|[._])(?:${DEVICE_COUNT})$`, "i");

/** A launcher has too many keys to list, so only those that size it are known. argparse takes the start of one too. */
export function reportSlips(stated: readonly Setting[], { asked }: Settings, title: string, recorder: Recorder): void {
  const keys = stated.map(({ name }) => toKey(name));
  const sizing = [...asked].filter((key) => COUNT.test(key) && !keys.includes(key));
  for (const { name, nameAt } of stated) {
    const key = toKey(name);
    const meant = asked.has(key) ? undefined : sizing.find((one) => !one.startsWith(key) && isSlip(key, one));
    if (!meant || !nameAt) continue;
    const spelt = name.replace(/\w.*/, /\w-/.test(name) ? meant.replaceAll("_", "-") : meant);
    const message = `${title} takes no size from ${quote(name)}`;
    report(recorder, "launcher-option", { at: nameAt, message, help: `did you mean ${quote(spelt)}?` });
  }
}

function combine(sizes: readonly [Size, ...Size[]], value: number, sign: string): Size {
  const texts = sizes.flatMap(({ text }) => text || []);
  const bracket = (text: string): string => (sign !== "+" && / [+÷] /.test(text) ? `(${text})` : text);
  // The largest stated part is the likeliest to be changed.
  const largest = sizes.filter(({ parts }) => parts.length > 0).toSorted((a, b) => b.value - a.value)[0];
  return {
    value,
    at: (largest ?? sizes[0]).at,
    text: (texts.length > 1 ? texts.map(bracket) : texts).join(` ${sign} `),
    parts: sizes.flatMap(({ parts }) => parts),
    unknown: sizes.find(({ unknown }) => unknown)?.unknown,
    takesAll: sizes.some(({ takesAll }) => takesAll),
    assumption: sizes.find(({ assumption }) => assumption)?.assumption,
  };
}

export function product(...sizes: [Size, ...Size[]]): Size {
  const value = sizes.reduce((all, one) => all * one.value, 1);
  return combine(sizes, value, "×");
}

export function sum(...sizes: [Size, ...Size[]]): Size {
  const value = sizes.reduce((all, one) => all + one.value, 0);
  return combine(sizes, value, "+");
}

/** One share of a whole, rounded down. Where the number of shares is not known, neither is that. */
export function share(whole: Size, shares: Size): Size {
  if (shares.unknown ?? shares.takesAll) return { ...combine([whole, shares], 1, "÷"), text: "" };
  return shares.value > 1 ? combine([whole, shares], Math.floor(whole.value / shares.value) || 1, "÷") : whole;
}

export function isExact({ unknown, takesAll }: Size): boolean {
  return !unknown && !takesAll;
}
