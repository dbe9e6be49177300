// Joins programs with the jobs that run them, the programs that import them and the configs that resize them.
import type { ResolveContext } from "../../carriers/plugin.js";
import { REQUEST, SUPERSEDED } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import { idOf } from "../../model/pool.js";
import type { PoolLink, Request } from "../../model/request.js";
import { baseName, inFile, spanOf } from "../../model/source.js";
import { assuming } from "./demand.js";
import { ENGINE } from "./detect.js";
import { CONFIGURED_DEPLOYMENT, EMBEDDED_CLUSTER, type EmbeddedCluster, PROGRAM, type Program } from "./topics.js";

function joined(links: readonly PoolLink[]): PoolLink | undefined {
  const ids = links.flatMap((link) => (link.kind === "ids" ? link.ids : []));
  return links[0] && ids.length > 0 ? { kind: "ids", ids, at: links[0].at } : undefined;
}

/** Where a job has a file is unknown, so its path counts from the end. A ConfigMap's entry is its own manifest's. */
function runs({ programs, link }: EmbeddedCluster, { file }: Program): boolean {
  const own = `/${file.projectPath}`;
  return programs.some((path) =>
    file.name === undefined
      ? own.endsWith(`/${path}`) || `/${path}`.endsWith(own)
      : `/${path}`.endsWith(`/${file.name}`) && inFile(link.at).file.path === file.path,
  );
}

/** By the last part of each module's name, the programs that import it. */
function indexImporters(programs: readonly Program[]): Map<string, Program[]> {
  const importers = new Map<string, Program[]>();
  for (const program of programs) {
    for (const part of new Set(program.imports.flatMap((name) => name.split(".").slice(-2))))
      append(importers, `${part}.py`, program);
  }
  return importers;
}

export function linkPrograms(context: ResolveContext): void {
  const [programs, clusters] = [context.facts(PROGRAM), context.facts(EMBEDDED_CLUSTER)];
  const configured = new Set(context.facts(CONFIGURED_DEPLOYMENT));
  const embedded = new Set(clusters.flatMap(({ link }) => link.ids));
  const importers = indexImporters(programs);
  const isResized = programs.some(({ resizesOthers }) => resizesOthers);
  const jobOf = (program: Program): PoolLink | undefined => {
    const jobs = clusters.filter((cluster) => runs(cluster, program));
    return joined(jobs.map(({ link }) => link));
  };

  function placed(program: Program): (request: Request) => Request {
    const job = jobOf(program);
    if (job) return (request) => (request.link?.kind === "ids" ? request : { ...request, link: job });
    const callers = program.connects ? [] : (importers.get(baseName(program.file)) ?? []);
    const links = callers.flatMap((caller) => caller.own ?? jobOf(caller) ?? []);
    const link = links.length === callers.length ? joined(links) : undefined;
    if (link) return (request) => assuming({ ...request, link }, `if it is run by ${callers[0]?.file.path}`);
    const { pools } = context.near(spanOf(program.file, 0), ENGINE);
    if (pools.length === 0 || !pools.every((pool) => embedded.has(idOf(pool)))) return (request) => request;
    return (request) => ({ ...request, ifUnlinked: "if it is run on the cluster of a RayJob or RayService" });
  }

  const recorded = new Map(context.facts(REQUEST).map((request) => [request.tasks, request]));
  for (const program of programs) {
    const place = program.requests.length > 0 ? placed(program) : undefined;
    for (const { request: written, unused, deployment } of program.requests) {
      // The runner has made a copy of each, with what the rules found in it.
      const request = recorded.get(written.tasks);
      if (!request || !place) continue;
      const isReplaced = deployment !== undefined && configured.has(deployment) && !request.settled;
      const linked = place(unused && isResized ? assuming(request, "if it is started without other options") : request);
      if (linked === request && !isReplaced) continue;
      context.record(SUPERSEDED, request);
      if (!isReplaced) context.record(REQUEST, linked);
    }
  }
}
