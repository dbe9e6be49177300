// Joins programs with the configs and the other programs that resize what they ask for.
import type { ResolveContext } from "../../carriers/plugin.js";
import { REQUEST, SUPERSEDED } from "../../model/fact.js";
import { assuming } from "./demand.js";
import { CONFIGURED_DEPLOYMENT, PROGRAM } from "./topics.js";

export function resizeRequests(context: ResolveContext): void {
  const programs = context.facts(PROGRAM);
  const configured = new Set(context.facts(CONFIGURED_DEPLOYMENT));
  const isResized = programs.some(({ resizesOthers }) => resizesOthers);
  const recorded = new Map(context.facts(REQUEST).map((request) => [request.tasks, request]));
  for (const { request: written, unused, deployment } of programs.flatMap(({ requests }) => requests)) {
    // The runner has made a copy of each, with what the rules found in it.
    const request = recorded.get(written.tasks);
    if (!request) continue;
    const isReplaced = deployment !== undefined && configured.has(deployment) && !request.settled;
    if (!isReplaced && !(unused && isResized)) continue;
    context.record(SUPERSEDED, request);
    if (!isReplaced) context.record(REQUEST, assuming(request, "if it is started without other options"));
  }
}
