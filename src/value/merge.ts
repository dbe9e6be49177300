// Lays one tree over another. Each tool that merges files states its own rules as a policy.
import { type Entry, type Mapping, type Node, nodeAt, type Sequence, type Unknown } from "./node.js";

/** Items with the same key merge, and an item with no key is added. */
interface KeyedItems {
  readonly key: (item: Node) => Node | string | undefined;
  /** The upper list's items come first. Otherwise the lower list keeps its order. */
  readonly upperFirst?: boolean;
}

export type ListMerge = "replace" | "append" | KeyedItems;

/** What an upper value does: it takes the place of the lower one whole, removes it, or leaves it as it is. */
type Effect = "replace" | "delete" | "ignore";

export interface MergePolicy {
  /** How many levels of mappings merge key by key. All do by default. */
  readonly depth?: number;
  /** What an upper null does. By default it replaces, as any scalar does. */
  readonly nulls?: Effect;
  /** How the lists at a path of keys merge. By default the upper one replaces the lower. */
  readonly lists?: (path: readonly string[]) => ListMerge;
  /** The effect of an upper value that is special to the tool, such as one marked `$patch: delete`. */
  readonly effect?: (upper: Node, path: readonly string[]) => Effect | undefined;
  /** Keys that steer the merge, and are left out of its result. */
  readonly directives?: RegExp;
  /** Which of two merged blocks the result points at. The lower one by default. */
  readonly standsAt?: "lower" | "upper";
}

/** Items are matched by the first of these keys that they have. */
export function byKeys(...names: readonly string[]): KeyedItems {
  return { key: (item) => names.map((name) => nodeAt(item, name)).find((value) => value !== undefined) };
}

/** What becomes of a value that something unknown may replace or change. */
function clouded({ file, start, end }: Node, by: Unknown): Unknown {
  return { kind: "unknown", file, start, end, why: by.why, cause: by.cause ?? by };
}

/** Why the lower value may hold more than can be seen. */
function openingOf(lower: Node | undefined, kind: "mapping" | "sequence"): Unknown | undefined {
  if (lower?.kind === "unknown") return clouded(lower, lower);
  return lower?.kind === kind ? lower.open : undefined;
}

function mergeMappings(lower: Node | undefined, upper: Mapping, policy: MergePolicy, path: readonly string[]): Mapping {
  const base = lower?.kind === "mapping" ? lower : undefined;
  const hidden = openingOf(lower, "mapping");
  const below = new Map(base?.entries.map((entry) => [entry.name, entry]));
  const entries = new Map<string, Entry>();
  for (const [name, entry] of below)
    entries.set(name, upper.open ? { ...entry, value: clouded(entry.value, upper.open) } : entry);
  for (const entry of upper.entries) {
    if (policy.directives?.test(entry.name)) continue;
    const old = below.get(entry.name);
    const value = mergeAt(old?.value ?? hidden, entry.value, policy, [...path, entry.name]);
    const staysBelow = old && value?.file === old.value.file && value.start === old.value.start;
    if (value) entries.set(entry.name, { ...(staysBelow && value !== entry.value ? old : entry), value });
    else entries.delete(entry.name);
  }
  const place = policy.standsAt === "upper" ? upper : (base ?? upper);
  return { ...place, entries: [...entries.values()], open: upper.open ?? hidden };
}

function mergeKeyed(
  lower: Node | undefined,
  upper: Sequence,
  { key, upperFirst }: KeyedItems,
  policy: MergePolicy,
  path: readonly string[],
): Pick<Sequence, "items" | "open"> {
  const isDirective = (item: Node): boolean =>
    item.kind === "mapping" && item.entries.length === 1 && !!policy.directives?.test(item.entries[0]?.name ?? "");
  const identify = (item: Node): unknown => {
    const found = item.kind === "unknown" ? item : key(item);
    return typeof found === "object" && found.kind === "scalar" ? found.value : (found ?? item);
  };
  const unreadKey = (list: readonly Node[]): Unknown | undefined =>
    list
      .map((item) => (item.kind === "unknown" ? item : key(item)))
      .find((found): found is Unknown => typeof found === "object" && found.kind === "unknown");
  const old = lower?.kind === "sequence" ? lower.items : [];
  const own = upper.items.filter((item) => !isDirective(item));
  // An item whose key cannot be read may be the partner of any item of the other list.
  const [hidden, cloud] = [openingOf(lower, "sequence") ?? unreadKey(old), upper.open ?? unreadKey(own)];
  const below = new Map(old.map((item) => [identify(item), item]));
  const merged = new Map<unknown, Node | undefined>();
  for (const item of own) {
    const name = identify(item);
    merged.set(name, mergeAt(merged.get(name) ?? below.get(name) ?? hidden, item, policy, path));
  }
  const kept = (item: Node): Node | undefined => (cloud ? clouded(item, cloud) : item);
  const added = [...merged].filter(([name]) => upperFirst === true || !below.has(name)).map(([, item]) => item);
  const rest = old.map((item) => {
    const name = identify(item);
    if (!merged.has(name)) return kept(item);
    return upperFirst || below.get(name) !== item ? undefined : merged.get(name);
  });
  const items = (upperFirst ? [...added, ...rest] : [...rest, ...added]).filter((item) => item !== undefined);
  return { items, open: upper.open ?? openingOf(lower, "sequence") };
}

function mergeSequences(lower: Node | undefined, upper: Sequence, policy: MergePolicy, path: readonly string[]): Node {
  const how = policy.lists?.(path) ?? "replace";
  if (how === "replace") return upper;
  const base = lower?.kind === "sequence" ? lower : undefined;
  const place = policy.standsAt === "upper" ? upper : (base ?? upper);
  if (how !== "append") return { ...place, ...mergeKeyed(lower, upper, how, policy, path) };
  // After items that cannot be counted, no item has a known position.
  const hidden = openingOf(lower, "sequence");
  return { ...place, items: [...(base?.items ?? []), ...(hidden ? [] : upper.items)], open: hidden ?? upper.open };
}

function mergeAt(under: Node | undefined, upper: Node, policy: MergePolicy, path: readonly string[]): Node | undefined {
  if (upper.kind === "unknown") {
    const choices = upper.choices?.map((choice) => mergeAt(under, choice, policy, path));
    if (!choices) return upper;
    const known = choices.filter((choice): choice is Node => choice !== undefined && choice.kind !== "unknown");
    return { ...upper, choices: known.length === choices.length ? known : undefined };
  }
  const isNull = upper.kind === "scalar" && upper.value === null;
  const effect = policy.effect?.(upper, path) ?? (isNull ? policy.nulls : undefined);
  if (effect === "delete") return undefined;
  if (effect === "ignore") return under ?? upper;
  if (upper.kind === "scalar" || path.length >= (policy.depth ?? Infinity)) return upper;
  const lower = effect === "replace" ? undefined : under;
  // With nothing below it, a value is gone through only to carry out the deletions and directives in it.
  if (!lower && policy.nulls !== "delete" && !policy.directives && !policy.effect) return upper;
  return upper.kind === "mapping"
    ? mergeMappings(lower, upper, policy, path)
    : mergeSequences(lower, upper, policy, path);
}

/**
 * Lays `upper` over `lower`; undefined if it deletes the value. What an unknown part of `upper` could replace becomes
 * unknown, and a block that is laid over an unknown one is open.
 */
export function merge(lower: Node | undefined, upper: Node, policy: MergePolicy = {}): Node | undefined {
  return mergeAt(lower, upper, policy, []);
}

/** Lays each tree over those before it. */
export function mergeAll(trees: readonly (Node | undefined)[], policy: MergePolicy = {}): Node | undefined {
  return trees.reduce((lower, upper) => (upper ? merge(lower, upper, policy) : lower), undefined);
}
