// Joins programs with the places that launch them, and with the configs and programs that resize what they ask for.
import type { ResolveContext } from "../../carriers/plugin.js";
import { siteOf, usableDevices } from "../../launchers/sites.js";
import { CAVEAT } from "../../model/caveat.js";
import { POOL, report, REQUEST, SUPERSEDED } from "../../model/fact.js";
import { append, memoized } from "../../model/lists.js";
import { idOf, type Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { lineOf, type SourceFile, stem } from "../../model/source.js";
import { isSlip, MOST_CANDIDATES } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { assuming } from "./demand.js";
import { ENGINE } from "./detect.js";
import { toPool } from "./node.js";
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

const JOINS = /\bray[\s\\]+(start|job|symmetric-run)|RAY_ADDRESS/;

/** A program that joins no cluster starts a node of its own, which has the cards of the place where it is launched. */
export function giveOwnNodes(context: ResolveContext): void {
  const findNodes = memoized((file: SourceFile): Pool[] => {
    const launches = context.launchesOf(file);
    const nodes = launches.flatMap(({ at, command, container, place, link }): Pool | [] => {
      if (!command || link || place === "remote" || JOINS.test(at.file.text)) return [];
      const { pools, gaps } = context.near(at, ENGINE);
      const isAlone = pools.length + gaps.length === 0 || (command.job && !/\.sh\b/.test(at.file.text));
      const cards = isAlone && usableDevices({ site: siteOf(command, container, true) });
      if (!cards) return [];
      const assumption = place ? undefined : "if no Ray cluster is running on its machine";
      const resources = new Map([[cards.vendor ?? "GPU", { amount: cards.value, at: cards.at, assumption }]]);
      return { ...toPool({ name: `${stem(at.file)}:${lineOf(at)}`, at, head: true, resources }), linkedOnly: true };
    });
    if (nodes.length < launches.length) return [];
    // Launches with the same values share a verdict, which is that of the largest place.
    const cards = ({ resources }: Pool): number => Number(resources.get("NPU")?.amount ?? resources.get("GPU")?.amount);
    const largest = nodes.sort((a, b) => cards(b) - cards(a)).slice(0, 1);
    for (const node of largest) context.record(POOL, node);
    return largest;
  });
  for (const request of context.facts(REQUEST)) {
    const [node] = request.engine === ENGINE && request.localByDefault ? findNodes(request.at.file) : [];
    if (!node) continue;
    const reason = `${node.at.file.path}:${lineOf(node.at)} runs it, and it starts a node of its own there`;
    context.record(SUPERSEDED, request);
    context.record(REQUEST, {
      ...request,
      localByDefault: false,
      link: { kind: "ids", ids: [idOf(node)], at: node.at, reason },
    });
  }
}
