// Follows the graph from a request up to whatever runs it, and so to the workers that are started for it.
import { type Edge, type Graph, listAbove, MOST_VISITS, nodeAround } from "../model/graph.js";
import { append, memoized } from "../model/lists.js";
import { type Gap, idOf, type Pool } from "../model/pool.js";
import type { PoolLink, Request } from "../model/request.js";
import { inFile, lineOf } from "../model/source.js";
import type { InScope } from "./file-scope.js";
import { isPool, type Search, type Workers } from "./reach.js";

/** One way in which a request comes to run. */
export interface Runner {
  /** From what has the workers down to the request's file. */
  readonly chain: readonly Edge[];
  readonly link?: PoolLink;
  /** Those that the first file of the chain starts. */
  readonly started: readonly Workers[];
}

const PIPELINE = /(^|\/)(\.github\/(workflows|actions)\/|\.gitlab-ci[^/]*$|\.gitlab\/)/;
/** A file of variables, such as spark-env.sh, is for whoever comes. */
const SCRIPT = /(?<![-_]env)\.(sh|bash|sbatch|slurm|pbs)$/;
const MAKEFILE = /(^|\/)(gnu)?makefile[^/]*$|\.mk$/i;
/** A cluster manager's nodes outlive the script that makes them. */
const OWN_HOSTS: readonly Pool["host"][] = [undefined, "workers", "standalone"];

function nodeOfSubject({ subject, scope }: InScope<Pool | Gap | Request>): string {
  return ("node" in subject && subject.node) || nodeAround(subject.at, scope.path);
}

export function isInProgram({ at }: Pool | Gap | Request): boolean {
  return /\.(py|ipynb|scala|java)$/.test(at.file.path);
}

const isProgram = ({ verb, target }: Edge): boolean => verb === "runs" && !SCRIPT.test(target);

/** "run.sh:3 runs train.py, whose line 1 imports steps.py" */
export function describeChain(chain: readonly Edge[]): string {
  return chain
    .map(
      ({ at, verb, target }, index) =>
        `${index > 0 ? "whose line " : `${at.file.path}:`}${lineOf(at)} ${verb} ${target}`,
    )
    .join(", ");
}

export class Runners {
  private readonly byNode = new Map<string, Workers[]>();
  /** The workers that are started for named programs, and serve no others. */
  readonly dedicated = new Set<Pool | Gap>();

  constructor(
    private readonly graph: Graph,
    workers: readonly Workers[],
    requests: readonly InScope<Request>[],
  ) {
    const byId = new Map<string, Pool>();
    const askers = new Set(requests.map((one) => `${nodeOfSubject(one)} ${one.subject.engine}`));
    for (const one of workers) {
      const { subject, scope } = one;
      const asksToo = askers.has(`${nodeOfSubject(one)} ${subject.engine}`);
      // A pipeline's workers end with its job, unlike those of a manifest that it applies.
      const isPassing = (asksToo && SCRIPT.test(scope.path)) || (PIPELINE.test(scope.path) && !subject.at.file.name);
      if (isInProgram(subject) ? asksToo : isPassing && OWN_HOSTS.includes(subject.host)) this.dedicated.add(subject);
      append(this.byNode, nodeOfSubject(one), one);
      if (isPool(one.subject)) byId.set(idOf(one.subject), one.subject);
    }
    // The set grows while it is walked.
    const asking = new Set([...requests.map(nodeOfSubject), ...graph.connections.keys()]);
    for (const node of asking) for (const { from } of graph.into.get(node) ?? []) asking.add(from);
    for (const edge of [...graph.outOf.values()].flat()) {
      const { link, verb, place, at, to, target } = edge;
      const asks = asking.has(to ?? "");
      if (link?.kind === "ids" && (verb === "runs" || asks))
        for (const pool of link.ids.flatMap((id) => byId.get(id) ?? [])) this.dedicated.add(pool);
      // A Compose file or a Makefile starts a cluster for whoever comes.
      const isOwn = place === "job" ? target.endsWith(".py") || asks : asks && !place && !MAKEFILE.test(at.file.path);
      if (isOwn && verb === "runs")
        for (const { subject } of this.startedBy(edge))
          if (OWN_HOSTS.includes(subject.host)) this.dedicated.add(subject);
    }
  }

  /** The workers in a launch's own file, and in the scripts that it runs only to start them. */
  private startedBy({ from, stretch: [start, end] = [0, Infinity] }: Edge): Workers[] {
    const all = this.byNode.get(from)?.filter(({ subject }) => inFile(subject.at).start < end) ?? [];
    const own = all.filter(({ subject }) => inFile(subject.at).start >= start);
    return [...(own.length > 0 ? own : all), ...this.startedThrough(from)];
  }

  private readonly startedThrough = memoized((from: string): Workers[] => {
    const { outOf } = this.graph;
    const run = new Set(outOf.get(from)?.flatMap(({ to, verb }) => (to && verb === "runs" ? to : [])));
    return [...run].flatMap((node) => (outOf.get(node)?.some(isProgram) ? [] : (this.byNode.get(node) ?? [])));
  });

  /** `answers` says whether an address leads to some of the project's workers. */
  find(request: InScope<Request>, { accepts }: Search, answers: (link: PoolLink) => boolean): Runner[] {
    const { into, connections } = this.graph;
    const start = nodeOfSubject(request);
    const runners: Runner[] = [];
    const borrowed: Runner[] = [];
    let isOpen = connections.has(start);
    const chains = new Map<string, readonly Edge[]>([[start, []]]);
    for (const [node, below] of chains) {
      for (const edge of into.get(node) ?? []) {
        if (edge.verb !== "imports" && below[0]?.verb === "imports" && below.at(-1)?.isFor?.(edge) === false) continue;
        const chain = [edge, ...below];
        const { link, from, verb, workersIn } = edge;
        const own = verb === "imports" ? connections.get(from) : undefined;
        const near = workersIn
          ? (this.byNode.get(workersIn) ?? [])
          : verb === "runs"
            ? this.startedBy(edge)
            : this.keptBy(from);
        const started = near.filter(({ subject }) => accepts(subject));
        if (link && (link.kind !== "address" || answers(link))) runners.push({ chain, link, started: [] });
        else if (own) borrowed.push({ chain, link: own, started: [] });
        else if (started.length > 0) runners.push({ chain, started });
        else if (!chains.has(from) && chains.size < MOST_VISITS) chains.set(from, chain);
        isOpen ||= verb === "imports" && !own && connections.has(from);
      }
    }
    // A test that starts a small cluster says nothing of where the module's other users run it.
    return runners.length > 0 || isOpen ? runners : borrowed;
  }

  private keptBy(node: string): Workers[] {
    return this.byNode.get(node)?.filter(({ subject }) => this.dedicated.has(subject)) ?? [];
  }

  /** The workers that a request's own script or program starts for it. */
  beside(request: InScope<Request>, { accepts }: Search): Workers[] {
    return this.keptBy(nodeOfSubject(request)).filter(({ subject }) => accepts(subject));
  }

  /** Where a request runs, if all that runs it is a pipeline, a Makefile or, with `orScript`, a script, on its own machine. */
  findLocalMachine(request: InScope<Request>, orScript = false): string | undefined {
    const { into } = this.graph;
    const node = nodeOfSubject(request);
    const edges = listAbove(into, node, () => true);
    const roots = [{ from: node, at: request.subject.at }, ...edges].filter(({ from }) => !into.has(from));
    const machines = roots.map(({ at: { file } }) => {
      if (PIPELINE.test(file.path)) return file.text.includes("self-hosted") ? undefined : "a CI runner";
      return MAKEFILE.test(file.path) || (orScript && SCRIPT.test(file.path)) ? "a developer's machine" : undefined;
    });
    return edges.some(({ place }) => place) || machines.includes(undefined) ? undefined : machines[0];
  }
}
