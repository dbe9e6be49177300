// Builds the graph of what runs what. It starts from the files that hold workers or requests, and parses another file
// only if its mentions and imports can lead to one. A file is then read again with what each launch gives it.
import { basename, dirname } from "node:path";
import { CLASSES, type Launch, LAUNCHED } from "../carriers/launches.js";
import { listImports } from "../carriers/python/modules.js";
import { isOn, POOL } from "../model/fact.js";
import { CONNECTION, type Edge, listAbove, nodeAround, nodeOf } from "../model/graph.js";
import { append, memoized } from "../model/lists.js";
import type { PoolLink } from "../model/request.js";
import { baseName, inFile, type SourceFile, type Span } from "../model/source.js";
import type { Fact } from "../model/topic.js";
import type { Candidate } from "../workspace/discover.js";
import type { ReadFile } from "./builds.js";
import type { RunCache } from "./read-files.js";
import { createLocator, type Locator } from "./locate.js";
import { placeOfFact, readForLaunches, readLaunches, withReadings } from "./read-launched.js";
import type { FileResult, Run } from "./step.js";

/** A file, or an entry of a ConfigMap. */
interface Part {
  readonly node: string;
  readonly home: ReadFile;
  readonly entry?: SourceFile;
  readonly facts: Fact[];
}

interface Started {
  readonly launch: Launch;
  readonly from: string;
  readonly guessed?: boolean;
}

const launchesIn = (facts: readonly Fact[]): Launch[] =>
  facts.flatMap((fact) => (isOn(LAUNCHED, fact) ? fact.subject : []));

/** What a file is mentioned as. A package is launched by its folder's name. */
function nameOf(path: string): string {
  const name = basename(path).split(".").slice(-2).join(".");
  return name.startsWith("__") ? `${basename(dirname(path))}.py` : name;
}

const placeOf = (at: Span): string => `${at.file.path}:${inFile(at).start}`;

const inContainer = memoized((container: Launch) =>
  memoized((command: Launch): Launch => {
    const environment = new Map([...command.environment, ...container.environment]);
    return { ...command, environment, link: container.link };
  }),
);

/** An image's own command, as each container among some launches starts it. */
function inContainers(command: Launch, launches: readonly Launch[]): Launch[] {
  const made = launches.flatMap((one) => (one.by === "image" ? inContainer(one)(command) : []));
  return made.length > 0 ? made : [command];
}

/** The imports of a file last as long as its result does. */
const imported = new WeakMap<FileResult, ReturnType<typeof listImports>>();

/** The parts that matter, with what each launch starts and what launches each. */
interface Parts {
  readonly parts: ReadonlyMap<string, Part>;
  readonly partAt: (node: string, home: ReadFile) => Part;
  readonly targets: (launch: Launch) => readonly { readonly part: Part; readonly guessed?: boolean }[];
  readonly launchers: ReadonlyMap<Part, ReadonlySet<Part>>;
}

type Results = ReadonlyMap<ReadFile, FileResult>;

async function findParts(
  read: Results,
  candidates: readonly Candidate[],
  { locate, imagesOf }: Locator,
  cache: RunCache,
  run: Run,
): Promise<Parts> {
  const parts = new Map<string, Part>();
  const partAt = (node: string, home: ReadFile, entry?: SourceFile): Part => {
    const part = parts.get(node) ?? { node, home, entry, facts: [] };
    parts.set(node, part);
    return part;
  };
  const [entries, classes] = [new Map<string, Part[]>(), new Map<string, Part[]>()];
  for (const [home, { facts, outcome }] of read) {
    for (const fact of facts) {
      const at = placeOfFact(fact);
      if (!at || (!outcome && !isOn(LAUNCHED, fact) && !isOn(CLASSES, fact))) continue;
      const node = nodeAround(at, home.path);
      const entry = at.file.name === undefined ? undefined : at.file;
      const isNew = !parts.has(node);
      const part = partAt(node, home, entry);
      part.facts.push(fact);
      if (isOn(CLASSES, fact)) for (const name of fact.subject.names) append(classes, name, part);
      if (entry && isNew) for (const key of [`/${entry.name}`, entry.configMap ?? ""]) append(entries, key, part);
    }
  }
  const mentioning = new Map<string, Candidate[]>();
  const importing = new Map<string, Candidate[]>();
  const layered = new Set(Array.from(read.keys(), ({ layering, path }) => layering && path));
  for (const candidate of candidates) {
    const { mentions = [], dependsOn = [] } = layered.has(candidate.path) ? {} : (cache.resultOf(candidate) ?? {});
    for (const name of mentions) append(mentioning, name, candidate);
    if (candidate.path.endsWith(".py")) for (const path of new Set(dependsOn)) append(importing, path, candidate);
  }
  // These collections grow while they are walked.
  for (const { home, entry, facts } of parts.values())
    for (const name of [nameOf(entry?.name ?? home.path), ...(facts.length === 0 ? imagesOf(home) : [])])
      for (const candidate of mentioning.get(name) ?? []) partAt(candidate.path, candidate);
  const leading = new Set<Candidate>(Array.from(parts.values(), ({ home }) => home));
  for (const { path, absolutePath } of leading)
    for (const other of [mentioning.get(nameOf(path)), importing.get(absolutePath)].flat())
      if (other) leading.add(other);
  const leadingNames = new Set(Array.from(leading, ({ path }) => nameOf(path)));

  /** A ConfigMap of the launch's own file hides those of others. */
  function targetsOf(launch: Launch): ReturnType<Parts["targets"]> {
    const { by, target, at, container, link, configures } = launch;
    const [defining, rival] = new Set(classes.get(target.text));
    if (by === "class") return defining && !rival ? [{ part: defining }] : [];
    const name = by === "module" ? `/${target.text}.py` : by === "path" ? `/${basename(target.text)}` : target.text;
    const all = (container?.pod ?? link ?? configures) ? (entries.get(name) ?? []) : [];
    const own = all.filter(({ entry }) => entry?.path === at.file.path && entry.layering === at.file.layering);
    const located = by === "configMap" || own.length > 0 ? undefined : locate(launch);
    if (located) return [{ part: partAt(located.candidate.path, located.candidate), guessed: located.guessed }];
    const mounted = own.length > 0 ? own : all.filter(({ entry }) => entry?.path === all[0]?.entry?.path);
    const isClear =
      by === "configMap" ? own.length > 0 || mounted.length === all.length : (own[0] ? own : all).length === 1;
    return isClear ? mounted.map((part) => ({ part })) : [];
  }

  const launchers = new Map<Part, Set<Part>>();
  const targets = memoized(targetsOf);
  const open = new Set(parts.values());
  for (const part of open) {
    const { home, entry, facts } = part;
    const own = entry || home.layering ? undefined : cache.resultOf(home);
    if (own?.mentions && !launchesIn(facts).some(({ command, link }) => command && link?.kind !== "ids"))
      if (own.mentions.length > 0 || launchers.has(part)) facts.push(...(await readLaunches(home, own, run)));
    for (const launch of launchesIn(facts)) {
      const isGivenOne = launch.args?.some(({ text }) => leadingNames.has(nameOf(text)) && text.endsWith(".py"));
      for (const { part: target } of targets(launch)) {
        launchers.set(target, (launchers.get(target) ?? new Set<Part>()).add(part));
        if (leading.has(target.home) || isGivenOne) open.add(target);
      }
    }
  }
  return { parts, partAt, targets, launchers };
}

/** Gives the graph, and the results with each launched file as its launches have it. */
export async function followLaunches(
  read: Results,
  candidates: readonly Candidate[],
  cache: RunCache,
  run: Run,
): Promise<{ readonly results: Results; readonly graph: Run["graph"] }> {
  const locator = createLocator(candidates, run);
  const { locate, findImport } = locator;
  const { parts, partAt, targets, launchers } = await findParts(read, candidates, locator, cache, run);
  const [into, outOf, started] = [new Map<string, Edge[]>(), new Map<string, Edge[]>(), new Map<string, Launch[]>()];
  const configuring = new Map<string, Launch[]>();
  const connections = new Map<string, PoolLink | undefined>();
  const launchAt = new Map<Edge, Launch>();
  const add = (edge: Edge): void => {
    append(outOf, edge.from, edge);
    if (edge.to !== undefined) append(into, edge.to, edge);
  };
  const addLaunch = ({ launch, from, guessed }: Started, to: string | undefined, target: string): void => {
    const { at, by, link, place, stretch } = launch;
    const workersIn = launch.workersIn && locate({ by: "path", target: launch.workersIn })?.candidate.path;
    const verb = by === "configMap" ? "mounts" : "runs";
    const edge = { from, to, at, verb, target, guessed, link, place, stretch, workersIn } as const;
    add(edge);
    launchAt.set(edge, launch);
    if (to !== undefined) append(started, to, launch);
    if (to !== undefined && launch.configures) append(configuring, target, launch);
  };

  const results = new Map(read);
  const waiting = new Map<Part, Started[]>();
  const nodes = new Map<Part, readonly string[]>();
  /** A file's launchers come first, since what they are given reaches it. */
  async function settle(part: Part): Promise<void> {
    if (nodes.has(part)) return;
    nodes.set(part, []);
    for (const launcher of launchers.get(part) ?? []) await settle(launcher);
    const { home, entry, node } = part;
    const given = waiting.get(part) ?? [];
    // To mount a program adds nothing where the same manifest says how it is run.
    const runIn = new Set(given.flatMap(({ launch }) => (launch.args ? launch.at.file.path : [])));
    // Nor does an image's command or a sourced line by itself, beside the same one as its user has it.
    const taken = new Set(
      given.flatMap(({ launch: { at }, from }) => (from.startsWith(at.file.path) ? [] : placeOf(at))),
    );
    const all = given.filter(({ launch: { by, at }, from }) =>
      by === "configMap" ? !runIn.has(at.file.path) : !(from === at.file.path && taken.has(placeOf(at))),
    );
    const [launches, own] = [all.map(({ launch }) => launch), results.get(home)];
    const kept = part.facts.length > 0 ? cache.resultOf(home) : undefined;
    const readings = kept && (await readForLaunches(entry ?? home, kept, launches, run));
    const distinct = [...new Set(readings?.values())];
    if (readings && own) results.set(home, withReadings(own, entry, distinct));
    for (const one of all) addLaunch(one, readings?.get(one.launch)?.node ?? node, entry ? baseName(entry) : home.path);
    const each = readings ? distinct : [part];
    const names = each.map((one) => one.node);
    nodes.set(part, names);
    for (const { node: from, facts } of each) {
      for (const fact of facts) if (isOn(CONNECTION, fact)) connections.set(from, fact.subject.link);
      for (const launch of launchesIn(facts).flatMap((one) => inContainers(one, launches))) {
        if (targets(launch).length === 0) addLaunch({ launch, from }, undefined, launch.target.text);
        for (const { part: target, guessed } of targets(launch)) append(waiting, target, { launch, from, guessed });
      }
    }
  }
  for (const part of parts.values()) await settle(part);

  // Imports lead somewhere only from a program that is launched, or that starts a cluster.
  const isPython = ({ home, entry }: Part): boolean => !entry && home.path.endsWith(".py");
  const hasRequests = [...parts.values()].some((part) => isPython(part) && part.facts.length > 0);
  const startsCluster = ({ facts }: Part): boolean => facts.some(({ topic }) => topic === CONNECTION || topic === POOL);
  const programs = hasRequests ? [...parts.values()].filter(isPython) : [];
  const importers = new Set(programs.filter((part) => launchers.has(part) || startsCluster(part)));
  for (const part of importers) {
    const own = cache.resultOf(part.home);
    const file = own && !imported.has(own) ? run.load(part.home.absolutePath) : undefined;
    if (own && file) imported.set(own, listImports(file));
    const modules = new Map<Candidate, Span>();
    for (const { module, name, at } of (own && imported.get(own)) ?? []) {
      const inner = name && findImport(module.endsWith(".") ? module + name : `${module}.${name}`, at.file);
      const found = inner || findImport(module, at.file);
      if (found && !modules.has(found)) modules.set(found, inFile(at));
    }
    for (const [candidate, at] of modules) {
      const module = partAt(candidate.path, candidate);
      importers.add(module);
      for (const from of nodes.get(part) ?? [part.node])
        for (const to of nodes.get(module) ?? [module.node])
          add({ from, to, at, verb: "imports", target: candidate.path });
    }
  }

  // A module has the variables of the programs that import it.
  for (const { home, node, facts } of [...importers].filter((part) => !launchers.has(part))) {
    const [own, kept, edges = []] = [results.get(home), cache.resultOf(home), into.get(node)];
    const text = facts.map(placeOfFact).find((at) => at?.file.path === home.path)?.file.text ?? "";
    if (!own || !kept || !/environ|getenv/.test(text) || text.includes("__main__")) continue;
    const roots = listAbove(into, node, ({ verb }) => verb === "imports").flatMap((edge) => launchAt.get(edge) ?? []);
    const readings = await readForLaunches(home, kept, roots, run);
    const distinct = [...new Set(readings?.values())];
    if (readings) results.set(home, withReadings(own, undefined, distinct));
    for (const reading of distinct) {
      const isOwn = (edge: Edge): boolean => readings?.get(launchAt.get(edge) as Launch) === reading;
      for (const edge of edges) add({ ...edge, to: reading.node, isFor: isOwn });
    }
  }

  for (const [home, result] of results)
    if (result.facts.some((fact) => isOn(LAUNCHED, fact)))
      results.set(home, { ...result, facts: result.facts.filter((fact) => !isOn(LAUNCHED, fact)) });
  const graph: Run["graph"] = {
    into,
    outOf,
    connections,
    launchesOf: (file) => started.get(nodeOf(file)) ?? [],
    launchesAt: (path) => configuring.get(path) ?? [],
    locate(target) {
      const found = locate({ by: "path", target });
      return found && { path: found.candidate.path, guessed: found.guessed };
    },
  };
  return { results, graph };
}
