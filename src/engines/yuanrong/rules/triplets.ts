// Rules on the triplets by which a request asks for cards.
import { WORKER_TRIPLET } from "../../../formats/topics.js";
import { type Fix, type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { LIMITS } from "../../../model/limits.js";
import type { Vendor } from "../../../model/pool.js";
import { type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { isTripletType, isVendor, looksLikeTriplet, parseTriplet, TRIPLET_TYPES } from "../../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../../model/wording.js";
import { type Entry, valueSpan } from "../../../value/node.js";
import { VERIFIED_VERSION } from "../amounts.js";
import {
  amountFault,
  type CardKey,
  chipOf,
  type ChipPattern,
  meantVendor,
  missingSliceTypes,
  SLICE_TYPES,
  slicesBesideCount,
  SMALLEST_SHARE,
} from "../card-key.js";
import { applySplices, editsFor, type Repair, repairChip } from "../chip-repair.js";
import { type Chip, mayBlock, PREFIX_LENGTH } from "../chip.js";
import { listParts, type RegexPart } from "../regex/pattern.js";
import { BROAD_NEED, type BroadNeed, CARDS, type RequestedCards } from "../topics.js";

type NameFault = Omit<Problem, "at">;

function partsFault(name: string, parts: readonly string[], side: "request" | "worker"): NameFault {
  const [first = "", second = ""] = parts;
  const vendor = meantVendor(first);
  const message = `${quote(name)} has ${parts.length} parts, and a triplet has three`;
  const label = "read as a plain resource, not as cards";
  if (parts.length > 3) return { message, label, help: `write ${vendor}/<chip>/count, with no other slash` };
  const type = nearest(second, TRIPLET_TYPES);
  if (second && !type) return { message, label, help: `add the type: ${quote(`${vendor}/${second}/count`)}` };
  const chip = side === "request" ? ".+" : "<model>";
  return { message, label, help: `add the chip: "${vendor}/${chip}/${type ?? "count"}"` };
}

function vendorFault(written: string): NameFault {
  const meant = nearest(written, ["NPU", "GPU"]);
  const message = `a triplet starts with NPU or GPU, not ${quote(written)}`;
  return { message, label: "unknown vendor", help: meant ? `write "${meant}" exactly` : `write "NPU" or "GPU"` };
}

function typeFault(written: string): NameFault | undefined {
  const meant = nearest(written, TRIPLET_TYPES);
  if (isTripletType(written)) return undefined;
  const help = meant ? `write "${meant}" exactly` : "use count, or HBM, latency and stream together";
  return { message: `${quote(written)} is not a triplet's type`, label: "unknown type", help };
}

function* faults(name: string, side: "request" | "worker"): Iterable<NameFault | undefined> {
  const parts = name.split("/");
  const [vendor = "", chip = "", type = ""] = parts;
  if (parts.length !== 3) {
    yield partsFault(name, parts, side);
    return;
  }
  if (!looksLikeTriplet(name)) {
    const message = `${quote(name)} has three parts, so openYuanrong takes it for cards`;
    const help = `use a name with fewer slashes, such as ${quote(`${vendor}/${chip}-${type}`)}, here and on the nodes`;
    yield { message, label: "no node has such cards", help };
    return;
  }
  if (!isVendor(vendor)) yield vendorFault(vendor);
  if (chip === "") {
    const help = side === "request" ? `name a model between the slashes, or write ".+" for any` : "name the model";
    yield { message: `${quote(name)} names no chip`, label: "the middle part is empty", help };
  }
  yield typeFault(type);
}

/** One fix mends both the vendor and the type, since the name is no triplet until both are right. */
function respell(name: string, key: Span): Fix | undefined {
  const [first = "", chip = "", last = ""] = name.split("/");
  const [vendor, type] = [nearest(first, ["NPU", "GPU"]), nearest(last, TRIPLET_TYPES)];
  if (!vendor || !chip || !type || !textOf(key).includes(name)) return undefined;
  const right = `${vendor}/${chip}/${type}`;
  return replaceWith(
    key,
    textOf(key).replace(name, () => right),
    `write ${quote(right)}`,
    "unsafe",
  );
}

export const tripletFormat: Rule<RequestedCards | Entry> = {
  id: "triplet-format",
  on: [CARDS, WORKER_TRIPLET],
  severity: "error",
  fixable: "unsafe",
  summary: "A device name that is not `NPU/<chip>/<type>` or `GPU/<chip>/count`",
  explanation:
    "openYuanrong takes a name for cards if splitting it at `/` gives exactly three parts, whatever they are. Any other name is " +
    "a plain resource, which no node has. The vendor is `NPU` or `GPU`, and the type is `count`, `HBM`, `latency` " +
    `or \`stream\`, all in that letter case. For GPUs its guide allows only \`count\`, while its API reference and its code allow all four, so the others are a warning. ${VERIFIED_VERSION}`,
  *check(subject) {
    const isRequest = "triplets" in subject;
    const entries = isRequest ? subject.triplets.map(({ entry }) => entry) : [subject];
    for (const { name, key } of entries) {
      for (const fault of faults(name, isRequest ? "request" : "worker"))
        if (fault) yield { at: key, ...fault, ...(name.split("/").length === 3 && { fix: respell(name, key) }) };
    }
    for (const { name, key } of entries) {
      const triplet = parseTriplet(name);
      if (triplet?.vendor !== "GPU" || triplet.type === "count") continue;
      yield {
        at: key,
        severity: "warning",
        message: `openYuanrong's guide allows only count for GPUs, not ${quote(triplet.type)}`,
        label: "its API reference and its scheduler allow this",
        help: `to keep to the guide, use ${quote(`GPU/${triplet.chip}/count`)} alone; a count below 1 shares a card`,
      };
      return;
    }
  },
};

type Compiled = Extract<Chip, { kind: "compiled" }>;

interface DeadCause {
  readonly label: string;
  readonly help: string;
}

/** Why the text under `dead` matches no model. */
function explainDeadPart(dead: RegexPart, { source, root }: Compiled, vendor: Vendor): DeadCause {
  const blockers = listParts(dead).filter((part) => part.start >= PREFIX_LENGTH && mayBlock(part));
  const has = (anchor: string): boolean => blockers.some((part) => part.kind === "anchor" && part.anchor === anchor);
  if (dead.start === dead.end || source.slice(dead.start, dead.end) === `${vendor}/`) {
    return { label: "no model is empty", help: `remove the stray "|"` };
  }
  if (root.branches.slice(1).some((branch) => branch === dead)) {
    return { label: `"${vendor}/" belongs only to the first alternative`, help: "put the alternatives in parentheses" };
  }
  if (has("^"))
    return { label: `"^" cannot follow "${vendor}/", which is part of the pattern`, help: `remove the "^"` };
  if (/^[*+?]/.test(source.slice(PREFIX_LENGTH)) && blockers.length === 0) {
    const label = `"${source.charAt(PREFIX_LENGTH)}" repeats the slash before it`;
    return { label, help: `this is a regular expression, not a glob: for any model, write ".+"` };
  }
  const [blocker] = blockers;
  if (has("$")) return { label: `text is needed after "$", which is the end`, help: `remove the "$"` };
  if (!blocker) return { label: "it leaves no room for a model's name", help: `name a model, or write ".+" for any` };
  const written = quote(source.slice(blocker.start, blocker.end));
  return { label: `no model's name gets past ${written}`, help: `remove ${written}, or correct it` };
}

function changeOf({ dropsCaret, addsParentheses }: Repair): string {
  return listOf([...(dropsCaret ? [`remove the "^"`] : []), ...(addsParentheses ? ["add parentheses"] : [])]);
}

/** `taken` holds the names in the same map, and those that earlier fixes make. No fix may repeat one. */
function fixOf(repair: Repair, entry: Entry, taken: Set<string>): Fix | undefined {
  const name = applySplices(entry.name, repair.splices);
  const edits = entry.name.indexOf("/") === 3 ? editsFor(entry.name, entry.key, repair.splices) : undefined;
  if (!edits || taken.has(name)) return undefined;
  taken.add(name);
  return { description: changeOf(repair), safe: true, edits };
}

function problemOf(entry: Entry, { vendor, text, chip }: ChipPattern, taken: Set<string>): Problem | undefined {
  if (chip.kind === "too-long") {
    const message = `this chip pattern is longer than the limit of ${LIMITS.patternLength} characters`;
    return { at: entry.key, message, help: "shorten it" };
  }
  if (chip.kind === "refused") {
    const message = `the chip pattern ${quote(text)} does not compile: ${chip.fault.message}`;
    return { at: entry.key, message, label: "openYuanrong refuses the request", help: chip.fault.help };
  }
  const dead = chip.neverMatches ? chip.root : chip.deadBranches[0];
  if (!dead) return undefined;
  const branches = chip.deadBranches.map(({ start, end }) => chip.source.slice(Math.max(start, PREFIX_LENGTH), end));
  const named = branches.map((branch) => (branch ? quote(branch) : "the empty alternative"));
  const message = chip.neverMatches
    ? `the chip pattern ${quote(text)} can never match`
    : `${listOf(named, "and", 3)} in the chip pattern ${quote(text)} can never match`;
  const { label, help } = explainDeadPart(dead, chip, vendor);
  const repair = repairChip(vendor, chip);
  if (!repair) return { at: entry.key, message, label, help };
  return {
    at: entry.key,
    message,
    label,
    help: `${changeOf(repair)}: ${quote(repair.chip)}`,
    fix: fixOf(repair, entry, taken),
  };
}

export const tripletRegex: Rule<RequestedCards> = {
  id: "triplet-regex",
  on: CARDS,
  severity: "error",
  summary: "A chip pattern that does not compile, can never match, or has a dead branch",
  explanation:
    "openYuanrong compiles the vendor, the slash and the chip together as one C++ `std::regex`, and matches it " +
    "against the whole of a node's `NPU/<model>`. So a `^` in the chip never matches, `A|B` means `NPU/A` or a " +
    "bare `B`, and a lone `*` repeats the slash. A pattern that does not compile gets the request refused: " +
    "`std::regex` has no lookbehind, named groups, inline flags or `\\p`. Checked against libstdc++ 12 and the " +
    "source of openYuanrong 0.7.0.dev (August 2026).",
  fixable: "safe",
  *check({ triplets }) {
    const taken = new Set(triplets.map(({ entry }) => entry.name));
    for (const { entry, pattern } of triplets) {
      const problem = pattern && problemOf(entry, pattern, taken);
      if (problem) yield problem;
    }
  },
};

function* checkAmount(entry: Entry, amount: number): Iterable<Problem> {
  const fault = amountFault(entry, amount);
  const at = valueSpan(entry);
  const written = formatNumber(amount);
  const isCount = entry.name.endsWith("/count");
  if (fault === "not-positive") {
    const help = isCount ? "ask for at least 1 card or a share of one, or remove the key" : "ask for more than 0";
    yield { at, message: `${quote(entry.name)} must be above 0, not ${written}`, help };
  } else if (fault === "too-small") {
    const message = `${written} is less than the smallest share of a card`;
    yield { at, message, help: `ask for at least ${SMALLEST_SHARE}` };
  } else if (fault === "fractional") {
    const help = `ask for ${Math.floor(amount)} or ${Math.ceil(amount)} cards; only a count below 1 shares a card`;
    yield { at, message: `a count above 1 must be whole, not ${written}`, help };
  }
}

export const tripletAmount: Rule<RequestedCards> = {
  id: "triplet-amount",
  on: CARDS,
  severity: "error",
  summary: "A request for 0 or less of a triplet, or for a fractional `count` above 1",
  explanation:
    "openYuanrong refuses a request in which any triplet's amount is 0 or less. A `count` of 1 or more takes whole " +
    `cards, so it must be whole. From 0.0001 up to 1, it takes that share of one card. A bundle may ask for 0. ${VERIFIED_VERSION}`,
  *check({ triplets }) {
    for (const { entry, amount } of triplets) if (amount !== undefined) yield* checkAmount(entry, amount);
  },
};

export const countExclusive: Rule<RequestedCards> = {
  id: "count-exclusive",
  on: CARDS,
  severity: "error",
  summary: "A request with `count` beside `HBM`, `latency` or `stream`",
  explanation:
    "A request takes cards by `count`, or part of one card by `HBM`, `latency` and `stream`. openYuanrong refuses " +
    `one that does both, even if the keys name different vendors or chips. It does not check a bundle, so there this is a warning. ${VERIFIED_VERSION}`,
  *check({ keys, inBundle }) {
    const count = keys.find(({ type }) => type === "count");
    const others = slicesBesideCount(keys);
    if (!count || others.length === 0) return;
    yield {
      at: count.entry.key,
      ...(inBundle && { severity: "warning" }),
      message: `count cannot be combined with ${listOf(others.map(({ type }) => type))} in one request`,
      label: "asks for cards by number",
      related: others.map(({ entry }) => ({ at: entry.key, message: "asks for part of one card" })),
      help: "keep either count alone, or HBM, latency and stream together",
    };
  },
};

export const tripletIncomplete: Rule<RequestedCards> = {
  id: "triplet-incomplete",
  on: CARDS,
  severity: "error",
  summary: "A request without `count` that has some but not all of `HBM`, `latency` and `stream`",
  explanation:
    "Without `count`, openYuanrong refuses a request unless it has all of `HBM`, `latency` and `stream`. The three " +
    "describe one card, so they should have the same chip pattern. Nothing checks that they do, and differing " +
    `patterns are a warning. So is a missing type in a bundle, which openYuanrong does not check. ${VERIFIED_VERSION}`,
  *check({ keys, allKnown, inBundle }) {
    const [first] = keys;
    if (!allKnown || !first || keys.some(({ type }) => type === "count")) return;
    const missing = missingSliceTypes(keys);
    if (missing.length > 0) {
      const present = SLICE_TYPES.filter((type) => !missing.includes(type));
      yield {
        at: first.entry.key,
        message: `${listOf(present)} ${present.length > 1 ? "need" : "needs"} ${listOf(missing)} in the same request`,
        ...(inBundle ? { severity: "warning" } : { label: "openYuanrong refuses the request" }),
        help: `add ${listOf(missing.map((type) => quote(`${chipOf(first)}/${type}`)))}, or ask for cards by count`,
      };
      return;
    }
    const sizes = new Map<string, number>();
    for (const key of keys) sizes.set(chipOf(key), (sizes.get(chipOf(key)) ?? 0) + 1);
    const sizeOf = (key: CardKey): number => sizes.get(chipOf(key)) ?? 0;
    const usual = keys.reduce((best, key) => (sizeOf(key) > sizeOf(best) ? key : best));
    const odd = keys.find((key) => sizeOf(key) < SLICE_TYPES.length && chipOf(key) !== chipOf(usual));
    if (!odd) return;
    yield {
      at: odd.entry.key,
      severity: "warning",
      message: "HBM, latency and stream have different chip patterns, but describe one card",
      label: `${odd.type} is for ${quote(odd.chip)}`,
      related: [{ at: usual.entry.key, message: `${usual.type} is for ${quote(usual.chip)}` }],
      help: "use the same chip pattern in all three",
    };
  },
};

export const tripletBroad: Rule<BroadNeed> = {
  id: "triplet-broad",
  on: BROAD_NEED,
  severity: "warning",
  summary: "A match-all chip pattern where the cluster has several models of that vendor",
  explanation:
    "A pattern such as `.+` lets openYuanrong place a function on any model, including one that its code was not " +
    "built for or that has too little memory. The guide advises caution. With only one model of that vendor in " +
    `the cluster there is no finding. ${VERIFIED_VERSION}`,
  crossFile: true,
  *check({ need, models }) {
    const [first] = models;
    if (!first || models.length < 2) return;
    yield {
      at: need.at,
      message: `${quote(need.chip.source)} matches every ${need.vendor} model, and this cluster has ${models.length}`,
      label: `may land on ${listOf(
        models.map(([model]) => quote(model)),
        "or",
        4,
      )}`,
      related: models.slice(0, 3).map(([model, at]) => ({ at, message: `offers ${quote(model)}` })),
      help: `name the models that the code can run on, such as ${quote(first[0])}`,
    };
  },
};

export const yuanrongLiteralModel: Rule<Entry> = {
  id: "yuanrong-literal-model",
  on: WORKER_TRIPLET,
  unless: [tripletFormat],
  severity: "warning",
  summary: "A worker's card model that is written like a pattern",
  explanation:
    "Only a request's chip is a regular expression. A node reports each card under its exact model, so in a worker " +
    `file \`NPU/Ascend.*/count\` is a model whose name ends with a dot and a star. ${VERIFIED_VERSION}`,
  *check({ name, key }) {
    const triplet = parseTriplet(name);
    if (!triplet || !/[*|^$\\?]|\.\+/.test(triplet.chip)) return;
    const example = triplet.vendor === "NPU" ? "910B4" : "NVIDIA A100";
    yield {
      at: key,
      message: `a worker's model is literal, so ${quote(triplet.chip)} is not a pattern here`,
      help: `write the cards' exact model, such as "${example}"`,
    };
  },
};
