// Pods that are of no use unless all of them run are one request, which fits whole or not at all.
import { append } from "../../model/lists.js";
import type { Request, Task } from "../../model/request.js";
import { plural } from "../../model/wording.js";
import { resourceOf } from "./demand.js";
import type { PodSet } from "./pods.js";

/** A larger gang of unlike pods is judged one role at a time. */
const MOST_BUNDLES = 64;

export interface Role {
  readonly pods: PodSet;
  readonly request: Request;
}

function withoutDoubts({ request: { tasks, at } }: Role): Task {
  const [task = { at, needs: [] }] = tasks;
  return { ...task, needs: task.needs.filter(({ kind }) => kind !== "unknown") };
}

function spellSize(role: Role): string {
  return JSON.stringify(
    withoutDoubts(role)
      .needs.map((need) => [resourceOf(need), "amount" in need && need.amount])
      .sort(),
  );
}

function joinRoles(roles: readonly Role[]): Request[] {
  const needed = roles.filter(({ pods }) => pods.least);
  const [first] = needed;
  const count = roles.reduce((sum, { pods }) => sum + (pods.least ?? 0), 0);
  if (!first || count < 2) return roles.map(({ request }) => request);
  const isUniform = new Set(roles.map(spellSize)).size === 1;
  const spare = roles.filter(({ pods }) => !pods.least).map(({ request }) => request);
  if (!isUniform && spare.length > 0) return [...joinRoles(needed), ...spare];
  if (!isUniform && count > MOST_BUNDLES) return roles.flatMap((role) => joinRoles([role]));
  const { pods, request } = first;
  const { name, at } = (roles.length > 1 && pods.owner) || request;
  const needs = roles.flatMap((role) => role.request.tasks.flatMap((task) => task.needs));
  const most = roles.reduce((sum, role) => sum + role.request.replicas, 0);
  const whole: Request = {
    ...request,
    name,
    at,
    coordinator: undefined,
    mostCopies: roles.length > 1 ? undefined : request.mostCopies,
    doubt: needs.find((need) => need.kind === "unknown")?.reason,
    consequence: "it would never start",
    refusal: { ...request.refusal, facts: roles.flatMap((role) => role.request.refusal?.facts ?? []) },
  };
  if (isUniform) {
    const counted = { at, text: plural(count, "pod") };
    const task = { ...withoutDoubts(first), ...(roles.length > 1 && { mostPerWorker: undefined }) };
    return [
      { ...whole, tasks: [task], replicas: count, gang: true, counted, growsTo: most > count ? most : undefined },
    ];
  }
  const tasks = roles.flatMap((role) => Array.from({ length: role.pods.least ?? 0 }, () => withoutDoubts(role)));
  return [{ ...whole, tasks, replicas: 1, bundled: true }];
}

/** Joins the roles of each gang that may go to the same nodes. Other requests stay as they are. */
export function joinGangs(roles: readonly Role[]): Request[] {
  const gangs = new Map<string | Role, Role[]>();
  for (const role of roles) {
    const { pods, request } = role;
    const isMember = pods.gang && !pods.request && !request.settled;
    const place = (key: string, value: unknown): unknown => (key === "at" ? undefined : value);
    const owner = [pods.at.file.path, pods.owner?.node.start];
    append(gangs, isMember ? JSON.stringify([owner, request.hosts], place) : role, role);
  }
  return Array.from(gangs, ([key, members]) => (typeof key === "string" ? joinRoles(members) : key.request)).flat();
}
