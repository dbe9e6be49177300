// What one function instance or one bundle asks for, wherever it is written, and the requests of a request file.
import type { ReadContext } from "../../carriers/reader.js";
import { readAmount } from "../../formats/amounts.js";
import { recordName } from "../../formats/names.js";
import type { RequestBody, RequestEntry } from "../../formats/request/dialect.js";
import { report } from "../../model/fact.js";
import { invalid } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { listOf, quote } from "../../model/wording.js";
import { type Entry, entryAt, itemsOf, type Mapping, nodeAt, scalarValue, valueSpan } from "../../value/node.js";
import { combine, type EntryNeeds, namesCards, readCards, withoutAmount } from "./cards.js";
import { CUSTOM_KEYS, REQUEST_KEYS } from "./detect.js";
import { SIZE } from "./topics.js";

/** The millicores and the MB of a function whose options do not set them. */
export const DEFAULT_SIZE = 500;

export interface Demand {
  /** It stands in a function's options, in a resource group's bundle, or in a services file. */
  readonly form: "options" | "bundle" | "service";
  readonly at: Span;
  /** With `skipsRange`, the size already has a finding. */
  readonly cpu?: Entry & { readonly skipsRange?: boolean };
  readonly memory?: Demand["cpu"];
  readonly custom: readonly Mapping[];
  /** Its keys may never stand together. */
  readonly mayNotOccur?: boolean;
}

export type TaskNeeds = EntryNeeds & { readonly at: Span };

/** Takes the CPU and the memory out of a map that holds them beside the custom resources. */
export function splitHost(map: Mapping, form: Demand["form"]): Demand {
  // In a bundle, the names in lower case are custom resources.
  const [cpu, memory] = ["CPU", "Memory"].map(
    (name) => (form !== "bundle" && entryAt(map, name.toLowerCase())) || entryAt(map, name),
  );
  const entries = map.entries.filter((entry) => entry !== cpu && entry !== memory);
  return { form, at: map, cpu, memory, custom: [{ ...map, entries }] };
}

function readHost(kind: "cpu" | "memory", demand: Demand, hasCards: boolean, context: ReadContext): EntryNeeds {
  const { form, at, [kind]: entry } = demand;
  if (!entry)
    return { needs: [{ kind, at, amount: form === "options" ? DEFAULT_SIZE : 0, origin: "openYuanrong's default" }] };
  const unit = kind === "cpu" ? "millicores" : "MB";
  const amount = entry.value.kind === "unknown" ? undefined : readAmount({ ...entry, unit }, "request", context);
  if (amount === undefined) return withoutAmount(entry);
  // A services.yaml writes 0 to leave the amount to each call, and a field's default of 0 leaves it to its user.
  const { file, start } = entry.value;
  const isLeftOpen =
    amount === 0 && (form === "service" || /: *int *= *$/.test(file.text.slice(Math.max(0, start - 20), start)));
  const hasRange = !hasCards && !entry.skipsRange && !isLeftOpen && form !== "bundle";
  if (hasRange) context.record(SIZE, { kind, value: amount, at: valueSpan(entry) });
  return { needs: [{ kind, at: entry.key, amount }] };
}

/** Reports CPU or memory among the custom resources, and returns whether openYuanrong ignores the entry. */
function checkHostName({ name, key: at }: Entry, { form }: Demand, context: ReadContext): boolean {
  const isIgnored = name === "CPU" || name === "Memory";
  // Other devices are one letter from "CPU".
  const right = form === "bundle" && !/^[^c]pus?$/i.test(name) && nearest(name, ["CPU", "Memory"]);
  if (isIgnored) {
    const help = `set "${name.toLowerCase()}" beside the custom resources`;
    report(context, "yuanrong-host-name", {
      at,
      message: `openYuanrong ignores "${name}" among custom resources`,
      help,
    });
  } else if (right) {
    const message = `in a bundle, openYuanrong takes ${quote(name)} for a custom resource`;
    report(context, "yuanrong-host-name", { at, message, help: `write "${right}"` });
  }
  return isIgnored;
}

function readPlain(entry: Entry, map: Mapping, demand: Demand, hasCards: boolean, context: ReadContext): EntryNeeds {
  const { name, key } = entry;
  recordName(entry, map, "request", context);
  // The default scheduler does not look at the disk.
  const isIgnored = checkHostName(entry, demand, context) || name === "disk";
  if (entry.value.kind === "unknown") return isIgnored ? { needs: [] } : withoutAmount(entry);
  const [amount, at] = [readAmount(entry, "request", context), valueSpan(entry)];
  if (amount === undefined) return withoutAmount(entry);
  if (name === "disk" && amount > 0) context.record(SIZE, { kind: name, value: amount, at });
  // `CheckSchedRequestValid` looks at the disk only in a function's options that ask for no cards.
  else if (name === "disk" && demand.form === "options" && !hasCards) {
    const help = "ask for the GB that the function needs, or remove the key";
    report(context, "yuanrong-disk", {
      at,
      message: "disk must be above 0",
      label: "openYuanrong refuses the request",
      help,
    });
    return withoutAmount(entry);
  }
  return { needs: amount > 0 && !isIgnored ? [{ kind: "named", at: key, name, amount }] : [] };
}

/** Checks a demand's resources, and works out what it needs. */
export function readDemand(demand: Demand, context: ReadContext): TaskNeeds {
  const { at, custom, mayNotOccur } = demand;
  const inBundle = demand.form === "bundle";
  // `BuildCreateResourceGroupRequest` drops a bundle's zeros before anything looks at them.
  const triplets = custom
    .flatMap(({ entries }) => entries)
    .filter(({ name, value }) => namesCards(name) && !(inBundle && scalarValue(value) === 0));
  const partial = custom.find(({ open }) => open);
  const hasCards = triplets.length > 0 || partial !== undefined;
  const plain = (map: Mapping): Entry[] => map.entries.filter(({ name }) => !namesCards(name));
  const readings: EntryNeeds[] = [
    readHost("cpu", demand, hasCards, context),
    readHost("memory", demand, hasCards, context),
    ...custom.flatMap((map) => plain(map).map((entry) => readPlain(entry, map, demand, hasCards, context))),
    readCards(triplets, { inBundle, partial: partial !== undefined, mayNotOccur }, context),
    { needs: partial ? [{ kind: "unknown", at: partial, reason: "it may ask for more at run time" }] : [] },
  ];
  return { ...combine(readings), at };
}

/** A request made of one function instance, or of the bundles of a resource group. */
export function makeRequestBody(readings: readonly TaskNeeds[]): RequestBody {
  const { unusable, flaw } = combine(readings);
  return {
    tasks: readings.map(({ at, needs }) => ({ at, needs })),
    consequence: "openYuanrong would never schedule it",
    ...(unusable === undefined ? { flaw } : { settled: invalid(unusable) }),
  };
}

function findDemand({ node, bare, at }: RequestEntry): Demand {
  if (bare) return { ...splitHost(node, "options"), at };
  const resources = nodeAt(node, "resources");
  const mixed = resources?.kind === "mapping" ? splitHost(resources, "options") : undefined;
  const custom = CUSTOM_KEYS.map((key) => nodeAt(node, key)).filter((map) => map?.kind === "mapping");
  const [cpu = mixed?.cpu, memory = mixed?.memory] = [entryAt(node, "cpu"), entryAt(node, "memory")];
  return { form: "options", at, cpu, memory, custom: [...(mixed?.custom ?? []), ...custom] };
}

export function readRequest(entry: RequestEntry, context: ReadContext): RequestBody {
  const bundles = entry.bare ? undefined : entryAt(entry.node, "bundles");
  if (!bundles) return makeRequestBody([readDemand(findDemand(entry), context)]);
  const maps = itemsOf(bundles.value).filter((item) => item.kind === "mapping");
  const body = { ...makeRequestBody(maps.map((map) => readDemand(splitHost(map, "bundle"), context))), bundled: true };
  const beside = entry.node.entries.filter((other) => other !== bundles && REQUEST_KEYS.includes(other.name));
  if (!beside[0]) return body;
  report(context, "yuanrong-bundles", {
    at: beside[0].key,
    message: `a resource group cannot have ${listOf(beside.map(({ name }) => quote(name)))} beside its bundles`,
    related: [{ at: bundles.key, message: "this makes the request a resource group" }],
    help: `put the amounts in each bundle, where CPU and memory are "CPU" and "Memory"`,
  });
  return { ...body, settled: invalid("it has resources outside its bundles") };
}
