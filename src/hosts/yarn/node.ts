// A YARN node's sizes, from yarn-site.xml or from the variables that Hadoop's images write it from.
import generated from "../../../tables/yarn.json";
import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { refuse } from "../../carriers/unreadable.js";
import { GAP, POOL, type Recorder } from "../../model/fact.js";
import { markIndirect } from "../../model/indirect.js";
import type { Offer, Pool } from "../../model/pool.js";
import { type Span, textOf } from "../../model/source.js";
import { isSlip } from "../../model/spelling.js";
import { spanIn } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import { refine, type Table, type Unit } from "../../settings/table.js";
import { duplicatesAmong } from "../../syntax/duplicates.js";
import { isPlaceholder } from "../../syntax/template.js";
import { type Element, parseXml } from "../../syntax/xml.js";
import { mappingOf, scalarOf, unknownAt } from "../../value/node.js";
import { MOST_MIB, MOST_VCORES, PROPERTIES_BY_RESOURCE, PROPERTY_NAMES } from "./properties.js";

interface YarnProperty {
  readonly key: string;
  readonly keyAt: Span;
  /** Undefined if it cannot be read statically. */
  readonly text: string | undefined;
  readonly at: Span;
  readonly final?: boolean;
}

/** Configuration.getInt. */
function parseInteger(text: string): number | undefined {
  return /^([-+]?\d+|0x[\da-f]+)$/i.test(text) ? Number(text) : undefined;
}

export function amountIn(text = "?"): Offer["amount"] {
  return parseInteger(text) ?? (isPlaceholder(text) || /^[\W_]|^[A-Z_]+$/.test(text) ? "unknown" : "unusable");
}

const VCORES: Unit = { name: "a whole number", parse: parseInteger, help: () => "write digits only" };
const MEGABYTES: Unit = {
  ...VCORES,
  help: (text) => (/^\d+ ?gi?b?$/i.test(text) ? `write ${parseInt(text) * 1024}` : VCORES.help(text)),
};

/** The bounds are those of CapacityScheduler.validateConf and ResourceTrackerService.registerNodeManager. */
const SITE: Table = refine(generated.tables.site, {
  readBy: "YARN",
  rules: { other: "spark-yarn-site" },
  onUnknown: "ignores",
  noun: "property",
  fields: Object.fromEntries(
    [...PROPERTIES_BY_RESOURCE.values()].flatMap(([most = "", node = ""]) => {
      const unit = most === MOST_MIB ? MEGABYTES : VCORES;
      const least = { unit, least: 0, atMost: [most, node] };
      // A node's -1 leaves the figure to hardware detection.
      return Object.entries({
        [most.replace("max", "min")]: least,
        [most]: { unit },
        [node]: { unit, also: [-1, "-1"] },
      });
    }),
  ),
} as const);

function isSize(name: string): boolean {
  const isAmongSizes = /^yarn\.(scheduler\.m(in|ax)|nodemanager\.resource\.(mem|cpu|v?core))/.test(name);
  return isAmongSizes || (name.length < 100 && Object.keys(SITE.fields ?? {}).some((known) => isSlip(name, known)));
}

/** `layered` says that YARN's own defaults may not hold. */
export function checkSite(properties: readonly YarnProperty[], layered: boolean, recorder: Recorder): void {
  const entries = properties.flatMap(({ key: name, keyAt, text, at }) => {
    if (!isSize(name)) return [];
    // A variable spells the name in its own way, so a fix must not put the name there.
    if (textOf(keyAt) !== name) markIndirect(keyAt);
    const value = !text || amountIn(text) === "unknown" ? unknownAt(at, "it is filled in later") : scalarOf(at, text);
    return { name, key: scalarOf(keyAt, name), value };
  });
  if (entries[0]) checkSettings(mappingOf(entries[0].key, entries, []), { ...SITE, layered }, recorder);
}

function smallestOffer(properties: readonly YarnProperty[]): Offer | undefined {
  const offers = properties.map(({ text, keyAt }) => ({ amount: amountIn(text), at: keyAt }));
  const stated = offers.filter(({ amount }) => Number(amount) >= 0).sort((a, b) => Number(a.amount) - Number(b.amount));
  return offers.find(({ amount }) => typeof amount !== "number") ?? stated[0];
}

/** Records a node's pool. A limit that is not stated is YARN's default. */
function recordNode(
  properties: ReadonlyMap<string, YarnProperty>,
  { name, at, engine }: Pick<Pool, "name" | "at" | "engine">,
  recorder: Recorder,
): void {
  const [memoryMiB = 0, vcores = 0] = [MOST_MIB, MOST_VCORES].map((key) =>
    properties.has(key) ? Infinity : Number(SITE.fields?.[key]?.default),
  );
  const reason = `${MOST_MIB} is not set, and YARN's default of ${memoryMiB}`;
  const resources = new Map<string, Offer>();
  for (const [resource, names] of PROPERTIES_BY_RESOURCE) {
    const offer = smallestOffer(names.flatMap((name) => properties.get(name) ?? []));
    if (offer) resources.set(resource, offer);
  }
  // The settings describe one node, and not how many there are.
  recorder.record(POOL, {
    name,
    at,
    engine,
    host: "yarn",
    replicas: 1,
    count: "unknown",
    nthreads: null,
    resources,
    assumedLimit: { memoryMiB, millicores: vcores * 1000, reason },
  });
}

const KIND = "yarn-site";

function propertiesIn(root: Element): YarnProperty[] {
  return root.children.flatMap(({ name: tag, children }) => {
    const child = (wanted: string): Element | undefined => children.findLast(({ name }) => name === wanted);
    const [name, value] = [child("name"), child("value")];
    if (tag !== "property" || !name || !value?.text || !isSize(name.text)) return [];
    return {
      key: name.text,
      keyAt: name.textAt,
      text: value.text,
      at: value.textAt,
      final: child("final")?.text === "true",
    };
  });
}

export async function readSite(engine: string, context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const { root, fault } = await context.parse(parseXml);
  if (fault) {
    if (!file.text.includes("<configuration")) return undefined;
    context.record(GAP, { at: fault.at, engine, host: "yarn", reason: `${file.path} cannot be read` });
    return refuse(fault, KIND, context);
  }
  if (root.name !== "configuration") return undefined;
  const written = propertiesIn(root);
  const properties = new Map<string, YarnProperty>();
  for (const property of written) if (!properties.get(property.key)?.final) properties.set(property.key, property);
  context.record(DUPLICATE_KEYS, duplicatesAmong(written.filter(({ key }) => !properties.get(key)?.final)));
  // Hadoop lets an included file replace what stands before it, and set what this one leaves out.
  const include = root.children.findLast(({ name }) => /(^|:)include$/.test(name));
  const mayChange = (name: string): boolean => {
    const property = properties.get(name);
    return property ? !property.final && property.at.start < (include?.start ?? 0) : name === MOST_MIB;
  };
  if (include && PROPERTY_NAMES.some(mayChange)) {
    const reason = `${file.path} includes another file, which may change its sizes`;
    context.record(GAP, { at: include, engine, host: "yarn", reason });
  }
  // A file that sets none of the scheduler's bounds may not be the resource manager's.
  const isWhole = !include && written.some(({ key }) => key.startsWith("yarn.scheduler.") && SITE.fields?.[key]);
  checkSite([...properties.values()], !isWhole, context);
  // A client's copy names only the resource manager, and says nothing of the nodes.
  const isNode = root.children.some(({ children }) =>
    children.some(({ name, text }) => name === "name" && text.startsWith("yarn.nodemanager.")),
  );
  if (isNode || PROPERTY_NAMES.some((name) => properties.has(name)))
    recordNode(properties, { name: "yarn", at: root, engine }, context);
  return { kind: KIND };
}

/** Apache's image takes YARN-SITE.XML_yarn.a.b-c, and Big Data Europe's YARN_CONF_yarn_a_b___c. */
function propertyName(variable: string): string | undefined {
  if (variable.startsWith("YARN-SITE.XML_")) return variable.slice("YARN-SITE.XML_".length);
  if (!variable.startsWith("YARN_CONF_yarn_")) return undefined;
  return variable.slice("YARN_CONF_".length).replaceAll("___", "-").replaceAll("_", ".");
}

/** A container that runs a node manager. */
export function readContainer(
  { container, commands, environment }: ScriptInput,
  engine: string,
  context: ReadContext,
): Outcome {
  const words = [
    container?.name,
    container?.image?.value,
    ...commands.flatMap(({ args }) => args.map(({ text }) => text)),
  ];
  if (!container || !words.some((word) => /node-?manager/i.test(word ?? ""))) return undefined;
  const all = [...environment.values()].flatMap(({ name, at: keyAt, value }): YarnProperty[] => {
    const key = propertyName(name);
    return key ? [{ key, keyAt, text: value.value?.trim() || undefined, at: spanIn(value) }] : [];
  });
  if (all.length === 0) return undefined;
  checkSite(all, true, context);
  recordNode(new Map(all.map((one) => [one.key, one])), { name: container.name, at: container.at, engine }, context);
  return { kind: "script" };
}
