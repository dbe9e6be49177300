// Joins programs with the configs and the other programs that resize what they ask for.
import type { ResolveContext } from "../../carriers/plugin.js";
import { CAVEAT } from "../../model/caveat.js";
import { POOL, report, REQUEST, SUPERSEDED } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import type { Request } from "../../model/request.js";
import { isSlip, MOST_CANDIDATES } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { assuming } from "./demand.js";
import { ENGINE } from "./detect.js";
import { ENTRY_POINT } from "./options.js";
import { CONFIGURED_DEPLOYMENT, DEFINITION, type Named, PROGRAM, REFERENCE } from "./topics.js";

/** A job's entry point keeps its room while its program asks for more. */
function nestInEntryPoints(context: ResolveContext): void {
  const entries = new Map<string, Request[]>();
  for (const one of context.facts(REQUEST)) if (one.holds === ENTRY_POINT) append(entries, one.at.file.path, one);
  const runs = new Map<Request, string[]>();
  for (const { request } of entries.size > 0 ? context.facts(PROGRAM).flatMap(({ requests }) => requests) : []) {
    for (const { at } of context.launchesOf(request.at.file)) {
      const own = entries.get(at.file.path) ?? [];
      const entry = own.find(
        (one) =>
          (at.start <= one.at.start && one.at.start < at.end) || (own.length === 1 && /\.ya?ml$/.test(at.file.path)),
      );
      if (entry) for (const { run } of request.holds ?? []) append(runs, entry, run);
    }
  }
  for (const [entry, names] of runs) {
    context.record(SUPERSEDED, entry);
    context.record(REQUEST, { ...entry, holds: Array.from(new Set(names), (run) => ({ run, from: -1 })) });
  }
}

/** A plain resource "cpu" that nodes offer and a program asks for picks those nodes out, as its authors mean it to. */
function excusePlainCpus(context: ResolveContext): void {
  const offers = context
    .facts(POOL)
    .flatMap(({ engine, resources }) => (engine === ENGINE && resources.get("cpu")) || []);
  const isAsked = offers.length > 0 && context.search('{"cpu":').some(({ path }) => path.endsWith(".py"));
  for (const { at } of isAsked ? offers : []) context.record(CAVEAT, { within: at, effect: "silence" });
}

export function resizeRequests(context: ResolveContext): void {
  excusePlainCpus(context);
  nestInEntryPoints(context);
  const programs = context.facts(PROGRAM);
  const configured = new Map<string | undefined, string[]>();
  for (const { value, at } of context.facts(CONFIGURED_DEPLOYMENT)) append(configured, value, at.file.path);
  const isResized = programs.some(({ resizesOthers }) => resizesOthers);
  const recorded = new Map(context.facts(REQUEST).map((request) => [request.tasks, request]));
  for (const { request: written, unused, deployment } of programs.flatMap(({ requests }) => requests)) {
    // The runner has made a copy of each, with what the rules found in it.
    const request = recorded.get(written.tasks);
    if (!request) continue;
    // A config sizes a deployment of the program that it runs. One that nothing runs may be imported by that.
    const runners = context.launchesOf(request.at.file).map(({ at }) => at.file.path);
    const isReplaced =
      !request.settled && configured.get(deployment)?.some((path) => runners.length === 0 || runners.includes(path));
    if (!isReplaced && !(unused && isResized)) continue;
    context.record(SUPERSEDED, request);
    if (!isReplaced) context.record(REQUEST, assuming(request, "if it is started without other options"));
  }
}

/** What a name refers to may be outside the project, so only one that is a slip from a name inside it is reported. */
export function resolveNames(context: ResolveContext): void {
  const deployments = context
    .facts(PROGRAM)
    .flatMap(({ requests }) => requests)
    .flatMap(({ deployment: value, request: { at } }): Named | [] => (value ? { kind: "deployment", value, at } : []));
  const defined = new Map(
    [...context.facts(DEFINITION), ...deployments].map((one) => [`${one.kind} ${one.value}`, one]),
  );
  const candidates = [...defined.values()].slice(0, MOST_CANDIDATES);
  for (const { kind, value, at } of context.facts(REFERENCE)) {
    const meant = candidates.find((one) => one.kind === kind && isSlip(one.value, value));
    if (!meant || defined.has(`${kind} ${value}`)) continue;
    report(context, "ray-option", {
      at,
      severity: "warning",
      message: `the project has no ${kind} ${quote(value)}`,
      related: [{ at: meant.at, message: "one with nearly that name" }],
      help: `did you mean ${quote(meant.value)}?`,
    });
  }
}
