// One slip can take away the very shape by which a worker or request file is known. What is left is weighed here:
// the file's name, its keys, and the names of its resources.
import type { ReadContext } from "../carriers/reader.js";
import type { SourceFile } from "../model/source.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt, scalarValue } from "../value/node.js";
import {
  FOREIGN_KEY,
  hasOtherToolsResources,
  isKnownKey,
  isLeaf,
  isNumberLike,
  isTypicalName,
  mayBeNumber,
} from "./evidence.js";
import type { Parsed } from "./prepare.js";
import { namesResources } from "./worker/blocks.js";

/** A file that is "ours" is read and gets findings. One that "may" be is listed as skipped. */
export type FileMatch = "ours" | "may" | undefined;

export function strongest(all: readonly FileMatch[]): FileMatch {
  return all.includes("ours") ? "ours" : all.includes("may") ? "may" : undefined;
}

/** What tells a pool, or a request. */
export interface Shape {
  readonly keys: readonly string[];
  /** Keys that hardly another tool has beside resources. */
  readonly telling: RegExp;
  /** Keys other than `resources` that hold amounts. */
  readonly asking?: RegExp;
}

export interface MatchContext {
  /** The file's name or folder says that it has this shape. */
  readonly named: boolean;
  readonly anchored: ReadonlySet<Node>;
  readonly offered: ReadonlySet<string>;
  /** Collects every resource name that is met. */
  readonly names: string[];
}

function isKubernetesBlock({ name, value }: Entry): boolean {
  return /^(limits|requests)$/.test(name) && value.kind === "mapping";
}

/** The names that a block of resources gives amounts to, in whatever shape it was written. */
function amountsIn(node: Node): string[] {
  if (node.kind === "scalar") return String(node.value).match(/[A-Za-z][\w./-]{0,80}(?=(?: ?[:=] ?| )\d)/g) ?? [];
  if (node.kind === "sequence") {
    return node.items.flatMap((item) => {
      // `{name: gpu, amount: 2}` or `[gpu, 2]`.
      const name = scalarValue(entryAt(item, "name")?.value ?? itemsOf(item)[0]);
      if (typeof name !== "string") return amountsIn(item);
      return [...entriesOf(item).map(({ value }) => value), ...itemsOf(item)].some(isNumberLike) ? name : [];
    });
  }
  return entriesOf(node).flatMap((entry) => {
    if (isKubernetesBlock(entry)) return amountsIn(entry.value);
    return mayBeNumber(entry.value) ? entry.name : amountsIn(entry.key);
  });
}

/** `resources: [gpu]` and `resources: gpu`. */
function bareNamesIn(node: Node): string[] {
  return [node, ...itemsOf(node)].map(scalarValue).filter((value) => typeof value === "string");
}

/** The keys that every tool may have, and that therefore say nothing. */
function isNeutral({ name, value }: Entry, anchored: ReadonlySet<Node>): boolean {
  return /^(description|labels|cost|\$schema|x-.*)$/.test(name) || (anchored.has(value) && !namesResources(name));
}

/** A mapping's entries, sorted by what they say about it. */
interface Signs {
  /** The keys that are the shape's, or nearly. */
  readonly own: readonly Entry[];
  /** Those of them that are `resources`. */
  readonly blocks: readonly Entry[];
  /** The names that have amounts in the blocks. */
  readonly amounts: readonly string[];
  /** Other keys that have a number, as a resource would. */
  readonly loose: readonly string[];
  readonly foreign: readonly Entry[];
  /** All that may be a resource's name. */
  readonly names: readonly string[];
  readonly named: boolean;
  /** It has a telling key. */
  readonly told: boolean;
  readonly has: (key: string) => boolean;
  readonly isOffered: (name: string) => boolean;
  /** A pool offers it, or it is a usual name. */
  readonly isKnown: (name: string) => boolean;
}

function sortSigns(node: Node, { keys, telling }: Shape, { anchored, named, offered }: MatchContext): Signs {
  const entries = entriesOf(node).filter((entry) => !isNeutral(entry, anchored));
  const isOwn = ({ name }: Entry): boolean => namesResources(name) || (isKnownKey(name, keys) && !isTypicalName(name));
  const isLoose = ({ value }: Entry): boolean => mayBeNumber(value);
  const own = entries.filter(isOwn);
  const others = entries.filter((entry) => !isOwn(entry));
  const blocks = own.filter(({ name }) => namesResources(name));
  const amounts = blocks.flatMap(({ value }) => amountsIn(value));
  const loose = others.filter(isLoose).map(({ name }) => name);
  const foreign = others.filter((entry) => !isLoose(entry));
  // The one foreign key may be the author's word for `resources`, or have slipped out from under it.
  const renamed =
    blocks.every(({ value }) => scalarValue(value) === null) && others.length === 1 ? entriesOf(foreign[0]?.value) : [];
  const unkeyed = renamed.every(isLoose) ? renamed.map(({ name }) => name) : [];
  return {
    own,
    blocks,
    amounts,
    loose,
    foreign,
    names: [...amounts, ...blocks.flatMap(({ value }) => bareNamesIn(value)), ...loose, ...unkeyed],
    named,
    told: own.some(({ name }) => telling.test(name)),
    has: (key) => own.some(({ name }) => name === key),
    isOffered: (name) => offered.has(name),
    isKnown: (name) => offered.has(name) || isTypicalName(name) || name.endsWith(".com/gpu"),
  };
}

function isSpecific(name: string): boolean {
  return !/^(cpus?|mem|memory|storage|disk)$/i.test(name);
}

/** A chart's values hold just such a block, under any name. */
function withKubernetesBlock({ own, amounts, loose, foreign, named, told, has, isKnown, isOffered }: Signs): FileMatch {
  if (loose.length + foreign.length > 0) return undefined;
  if (told || (named && has("name"))) return "ours";
  return named || amounts.some(own.length > 1 ? isKnown : isOffered) ? "may" : undefined;
}

function withForeignKeys({ own, blocks, amounts, loose, foreign, names, named, isKnown, isOffered }: Signs): FileMatch {
  if (blocks.length === 0) {
    const isRenamed =
      loose.length === 0 && names.length > 0 && names.every(named || own.length > 0 ? isKnown : isOffered);
    return isRenamed ? "may" : undefined;
  }
  if (amounts.length === 0) return foreign.length <= own.length && names.some(isKnown) ? "may" : undefined;
  const isPlain = foreign.length <= own.length + 2 && (named || !foreign.some(({ name }) => FOREIGN_KEY.test(name)));
  if (isPlain && amounts.every(isOffered)) return "ours";
  return amounts.some(isKnown) || (named && amounts.some(isSpecific)) ? "may" : undefined;
}

/** `resources` is a list or a text, or its amounts have lost their indent. */
function withMisshapenBlock({ own, blocks, amounts, loose, names, named, told, isKnown, isOffered }: Signs): FileMatch {
  const hasAmounts =
    amounts.length > 0 || (loose.length > 0 && blocks.every(({ value }) => scalarValue(value) === null));
  const hasKeys = own.length > 1;
  if (told || (hasAmounts && named) || ((hasAmounts || hasKeys) && names.some(isKnown))) return "ours";
  if (names.some(named ? isKnown : isOffered)) return "may";
  return hasKeys && (hasAmounts ? names.some(isSpecific) : named && names.length === 0) ? "may" : undefined;
}

/** Numbers for both `cpu` and `memory` are all that an openYuanrong request needs. Many tools size things so. */
function withCpuAndMemory({ own, loose, foreign, named }: Signs, { asking }: Shape): FileMatch {
  const sizes = own.filter(({ name, value }) => asking?.test(name) && typeof scalarValue(value) === "number");
  if (sizes.length < 2) return undefined;
  const others = loose.length + foreign.length;
  if (named && others === 0) return "ours";
  return others <= (named ? own.length : 0) ? "may" : undefined;
}

/** Amounts with no `resources` over them. A training script's settings have a `gpu` too. */
function withoutBlock({ own, loose, named, told, has, isKnown, isOffered }: Signs, { asking }: Shape): FileMatch {
  const asks = own.some(({ name, value }) => asking?.test(name) && (!isLeaf(value) || isNumberLike(value)));
  if (loose.length === 0) return !asks || !named ? undefined : has("name") ? "ours" : "may";
  if (loose.every(isKnown)) {
    if (told || has("replicas") || (named && (own.length > 0 || loose.every(isOffered)))) return "ours";
    return named || own.length > 0 || loose.length > 1 || loose.every(isOffered) ? "may" : undefined;
  }
  return (named && (own.length > 0 || loose.some(isKnown))) || (told && own.length > 1) ? "may" : undefined;
}

/** How much a mapping that is no well-formed pool or request looks like one. */
function matchMapping(node: Node, shape: Shape, matching: MatchContext): FileMatch {
  if (entryAt(node, "apiVersion") ?? entryAt(node, "kind")) return undefined;
  // As in Kubernetes, all but the name may stand under `spec`.
  const spec = nodeAt(node, "spec");
  if (spec && entryAt(spec, "resources") && matchMapping(spec, shape, matching)) return "may";
  const signs = sortSigns(node, shape, matching);
  const { blocks, foreign, names } = signs;
  if (blocks.some(({ value }) => hasOtherToolsResources(value))) return undefined;
  for (const name of names) matching.names.push(name);
  if (blocks.some(({ value }) => entriesOf(value).some(isKubernetesBlock))) return withKubernetesBlock(signs);
  if (blocks.length > 0) return foreign.length > 0 ? withForeignKeys(signs) : withMisshapenBlock(signs);
  const match = foreign.length > 0 ? withForeignKeys(signs) : withoutBlock(signs, shape);
  return strongest([match, withCpuAndMemory(signs, shape)]);
}

/** The mappings in a list, or in a mapping of them by name. */
export function membersOf(node: Node): readonly Node[] {
  const members = node.kind === "mapping" ? node.entries.map(({ value }) => value) : itemsOf(node);
  return members.every(({ kind }) => kind === "mapping") ? members : [];
}

export function matchAny(nodes: readonly Node[], shape: Shape, matching: MatchContext): FileMatch {
  return strongest(nodes.map((node) => matchMapping(node, shape, matching)));
}

/** A document that has no list of ours: it is one, or has them in a bare list, under a key that says nothing, or by name. */
export function matchUnlisted(root: Node, shape: Shape, matching: MatchContext): FileMatch {
  const holders = [root, ...(entriesOf(root).length === 1 ? entriesOf(root).map(({ value }) => value) : [])];
  const held = matchAny(holders.flatMap(membersOf), shape, matching);
  return matchMapping(root, shape, matching) ?? (held === "ours" ? "may" : undefined);
}

const SHORT_TEXT = 4000;

/** Of a text that does not parse, only the names before numbers can be made out. */
export function matchBrokenText({ text }: SourceFile, { named, offered, names }: MatchContext): FileMatch {
  if (text.length > SHORT_TEXT || /apiVersion|\blimits\b|"url"/.test(text)) return undefined;
  for (const [name] of text.matchAll(/[A-Za-z][\w./-]{0,80}(?=["'“”]?[ :=]{1,3}["'“”]?\d)/g)) names.push(name);
  const hasResources = text.includes("resources") && names.length > 0;
  const isKnown = (name: string): boolean => offered.has(name) || ((named || hasResources) && isTypicalName(name));
  return (named && hasResources) || names.some(isKnown) ? "may" : undefined;
}

/** How one of our formats is told from other tools' files. */
export interface Recogniser {
  /** The keys at its root. */
  readonly keys: readonly string[];
  readonly isNamedSo: (file: SourceFile) => boolean;
  readonly parse: (context: ReadContext) => Parsed;
  /** It may also give a reason of its own to skip the file. */
  readonly match: (
    documents: readonly Node[],
    matching: MatchContext,
    context: ReadContext,
  ) => FileMatch | { readonly skipped: string };
  /** For a file that does not parse. */
  readonly matchBroken: (matching: MatchContext, context: ReadContext) => FileMatch;
}
