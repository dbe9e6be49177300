import type { ReadContext } from "../../carriers/reader.js";
import { readAmount } from "../../formats/amounts.js";
import { recordName } from "../../formats/names.js";
import type { RequestBody } from "../../formats/request/dialect.js";
import { invalid, type Need } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { type Mapping, scalarValue, valueSpan } from "../../value/node.js";
import {
  combine,
  DEFAULT_SIZE,
  type DemandForm,
  type EntryNeeds,
  type ResourceEntry,
  unknownAmount,
  unusableAmount,
} from "./amounts.js";
import { namesCards } from "./card-key.js";
import { readCards } from "./cards.js";
import { RESOURCE, SIZE } from "./topics.js";

type CpuOrMemory = "cpu" | "memory";

const textBefore = ({ file, start }: Span): string => file.text.slice(Math.max(0, start - 20), start);

/** What one function instance or one bundle asks for, as it is written. */
export interface Demand {
  readonly form: DemandForm;
  readonly at: Span;
  readonly cpu?: ResourceEntry;
  readonly memory?: ResourceEntry;
  readonly custom: readonly Mapping[];
  /** Its keys may never stand together, so no finding is made of their combination. */
  readonly mayNotOccur?: boolean;
}

export type TaskNeeds = EntryNeeds & { readonly at: Span };

const HOST_NAMES = { cpu: ["cpu", "CPU"], memory: ["memory", "Memory"] } as const;

/** Takes the CPU and the memory out of a map that holds them beside the custom resources. */
export function splitHost(map: Mapping, form: DemandForm): Demand {
  // In a bundle, the names in lower case are custom resources.
  const find = (kind: CpuOrMemory): ResourceEntry | undefined =>
    HOST_NAMES[kind]
      .slice(form === "bundle" ? 1 : 0)
      .flatMap((name) => map.entries.find((entry) => entry.name === name) ?? [])[0];
  const [cpu, memory] = [find("cpu"), find("memory")];
  const entries = map.entries.filter((entry) => entry !== cpu && entry !== memory);
  return { form, at: map, cpu, memory, custom: [{ ...map, entries }] };
}

function readHost(kind: CpuOrMemory, demand: Demand, hasCards: boolean, context: ReadContext): EntryNeeds {
  const { form, at, [kind]: entry } = demand;
  const byDefault: Need = {
    kind,
    at: entry?.key ?? at,
    amount: form === "options" ? DEFAULT_SIZE : 0,
    origin: "openYuanrong's default",
  };
  if (!entry) return { needs: [byDefault] };
  const unit = kind === "cpu" ? "millicores" : "MB";
  const amount = entry.value.kind === "unknown" ? undefined : readAmount({ ...entry, unit }, "request", context);
  context.record(RESOURCE, { entry, kind, form, amount });
  if (entry.value.kind === "unknown") return unknownAmount(entry);
  if (amount === undefined) return unusableAmount(entry);
  // A services.yaml writes 0 to leave the amount to each call, and a field's default of 0 leaves it to its user.
  const isLeftOpen = amount === 0 && (form === "service" || /: *int *= *$/.test(textBefore(entry.value)));
  const hasRange = !hasCards && !entry.skipsRange && !isLeftOpen && (form === "options" || form === "service");
  if (hasRange) context.record(SIZE, { kind, amount, at: valueSpan(entry) });
  return { needs: [{ kind, at: entry.key, amount }] };
}

function readPlain(
  entry: ResourceEntry,
  map: Mapping,
  form: DemandForm,
  hasCards: boolean,
  context: ReadContext,
): EntryNeeds {
  const { name, key } = entry;
  recordName(entry, map, "request", context);
  const isIgnored = name === "CPU" || name === "Memory";
  const amount = entry.value.kind === "unknown" ? undefined : readAmount(entry, "request", context);
  // `CheckSchedRequestValid` looks at the disk only in a function's options that ask for no cards.
  const isEmptyDisk = name === "disk" && amount === 0 && form === "options" && !hasCards;
  context.record(RESOURCE, { entry, kind: "custom", form, amount, isEmptyDisk });
  if (entry.value.kind === "unknown") return isIgnored || name === "disk" ? { needs: [] } : unknownAmount(entry);
  if (amount === undefined || isEmptyDisk) return unusableAmount(entry);
  if (name === "disk") {
    // The default scheduler does not look at it.
    if (amount > 0) context.record(SIZE, { kind: name, amount, at: valueSpan(entry) });
    return { needs: [] };
  }
  return { needs: amount > 0 && !isIgnored ? [{ kind: "named", at: key, name, amount }] : [] };
}

/** Records a demand's resources, and works out what it needs. */
export function readDemand(demand: Demand, context: ReadContext): TaskNeeds {
  const { form, at, custom } = demand;
  // `BuildCreateResourceGroupRequest` drops a bundle's zeros before anything looks at them.
  const isDropped = ({ value }: ResourceEntry): boolean => form === "bundle" && scalarValue(value) === 0;
  const triplets = custom.flatMap(({ entries }) =>
    entries.filter((entry) => namesCards(entry.name) && !isDropped(entry)),
  );
  const partial = custom.find(({ open }) => open);
  const hasCards = triplets.length > 0 || partial !== undefined;
  const unread: Need[] = partial ? [{ kind: "unknown", at: partial, reason: "it may ask for more at run time" }] : [];
  const readings = [
    readHost("cpu", demand, hasCards, context),
    readHost("memory", demand, hasCards, context),
    ...custom.flatMap((map) =>
      map.entries
        .filter(({ name }) => !namesCards(name))
        .map((entry) => readPlain(entry, map, form, hasCards, context)),
    ),
    readCards(triplets, partial !== undefined, demand, context),
    { needs: unread },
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
