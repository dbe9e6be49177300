// What a program holds at the same time. Time is counted in its calls, and every stretch is the least that is certain.
import { append } from "../../../model/lists.js";
import type { Hold, Request } from "../../../model/request.js";
import { type Span, textOf } from "../../../model/source.js";
import { type Call, type Condition, entriesOf, itemsOf, type Node, nodeAt, statedAt } from "../../../value/node.js";
import { isNamed, makerOf, methodOf, originOf, type Program } from "../../../value/program.js";
import { openingIn } from "../amounts.js";
import { PLACEMENT_GROUP } from "./libraries.js";
import type { Remote } from "./remotes.js";

/** Whether code may be skipped or repeated. The block under `if __name__ == "__main__"` always runs. */
export function isDoubtful(condition: Condition): boolean {
  return condition.kind !== "branch" || !/^if\b.*__main__/.test(textOf(condition));
}

const RELEASE = /^ray\.(kill|shutdown|.*remove_placement_group)$/;

/** Each start is compared with the calls after it, so only this many get more than their own moment. */
const MOST_STARTS = 1000;

export function isWithin(inner: Span, { file, start, end }: Span): boolean {
  return inner.file.path === file.path && inner.start >= start && inner.end <= end;
}

/** The calls whose results a value is, holds, or is a member of. */
function makersIn(node: Node, depth = 3): Call[] {
  const origin = originOf(node);
  if (origin?.kind === "member") return makersIn(origin.object, depth);
  const inner = depth > 0 ? [...itemsOf(node), ...entriesOf(node).map(({ value }) => value)] : [];
  return [makerOf(node) ?? [], ...inner.map((one) => makersIn(one, depth - 1))].flat();
}

/** The rest of the block in which `name = Actor.remote()`, or a list of them, keeps its handles. */
function findKeepingBlock(call: Call): Span | undefined {
  const { file, end } = call;
  const before = file.text.slice(Math.max(0, call.start - 200), call.start);
  const [, indent, name] = /(?:^|\n)([ \t]*)([\w.]+)(?: *= *(?:\[\s*)?|\.append\(\s*)$/.exec(before) ?? [];
  if (indent === undefined || file.text[end] === ".") return undefined;
  const leaves = indent ? String.raw`[ \t]{0,${indent.length - 1}}[^\s#)\]]|` : "";
  const stop = new RegExp(String.raw`\n(?:${leaves}[ \t]*(?:del\b.*\b${name}\b|${name}(?: *=|\.(?:pop|clear)\b)))|$`);
  return { file, start: end, end: end + file.text.slice(end).search(stop) };
}

/** `starts` are the calls that start one request, which is a placement group if there is no `remote`. */
type HoldFinder = (starts: readonly Call[], remote?: Remote) => Partial<Pick<Request, "holds" | "replicas">>;

export function holdFinder({ calls, file }: Program): HoldFinder {
  const order = new Map(calls.map((call, index) => [call, index]));
  const users = new Map<Call, Call[]>();
  for (const call of calls)
    for (const maker of [call.callee, call.args, call.keywords].flatMap((one) => makersIn(one)))
      append(users, maker, call);
  const timeOf = (call: Call | undefined): number => (call && order.get(call)) ?? 0;
  const runAt = (at: Span | undefined): string => `${file.path}${file.reading ?? ""}:${at?.file.path}:${at?.start}`;
  const releases = calls.filter(({ callee }) => isNamed(callee, RELEASE)).map(timeOf);
  const entries = new Set(calls.flatMap(({ conditions }) => conditions.filter(({ kind }) => kind === "uncalled")));
  let followed = 0;

  /** Ray ends an actor when its last handle goes. A placement group, or a detached actor, stays. */
  const endOf = (start: Call, stays: boolean): number => {
    const from = timeOf(start);
    if (++followed > MOST_STARTS) return from;
    const released = releases.find((time) => time > from) ?? calls.length;
    const block = findKeepingBlock(start);
    let kept = from;
    for (const call of block ? calls.slice(from + 1, released) : []) {
      const isAgain = call.start === start.start && call.end === start.end;
      if (isAgain && kept > from) break;
      if (block && isWithin(call, block)) kept = timeOf(call);
    }
    return Math.min(released, stays ? Infinity : Math.max(kept, timeOf(users.get(start)?.at(-1))));
  };

  /** Serve deploys all that is bound into one application, whose root is bound into nothing. */
  const applicationsOf = (bound: Call): Call[] => {
    const reached = new Set([bound]);
    const binders = (one: Call): Call[] => (users.get(one) ?? []).filter((user) => methodOf(user) === "bind");
    for (const one of reached) for (const binder of binders(one)) reached.add(binder);
    return [...reached].filter((one) => binders(one).length === 0);
  };

  return (starts, remote) => {
    const { holder, layers = [] } = remote ?? {};
    if (holder === "replica") return { holds: starts.flatMap(applicationsOf).map((root) => ({ run: runAt(root) })) };
    // What may be inside a placement group has no room of its own.
    const mayBeInside = (one: Node): unknown =>
      openingIn(one) ?? statedAt(one, "scheduling_strategy", "placement_group");
    if (holder === "remote" || layers.some(mayBeInside)) return {};
    const stays = !remote || layers.some((one) => nodeAt(one, "lifetime"));
    const stretches = starts.slice(0, MOST_STARTS).flatMap((start) => {
      if (!remote && !isNamed(start.callee, PLACEMENT_GROUP)) return [];
      const doubts = start.conditions.filter(isDoubtful);
      const [from, to] = [timeOf(start), holder === "task" ? timeOf(start) : endOf(start, stays)];
      // A long comprehension is followed for one of its rounds.
      const loop = doubts.at(-1);
      const rounds = holder === "actor" && to > from && isListed(start) && loop?.rounds;
      return { run: runAt(doubts.at(rounds ? -2 : -1)), from, to, copies: rounds || 1 };
    });
    const moments = stretches.map(({ run, from }) => {
      const alive = stretches.filter((one) => one.run === run && one.from <= from && from <= one.to);
      const copies = alive.reduce((sum, one) => sum + one.copies, 0);
      return { copies, hold: { run, from, to: Math.min(...alive.map(({ to }) => to)) } };
    });
    const replicas = Math.max(1, ...moments.map(({ copies }) => copies));
    const holds: Hold[] = moments.filter(({ copies }) => copies === replicas).map(({ hold }) => hold);
    // A remote holds its room while its own code starts more. A task that waits lends its CPUs.
    const body = remote?.body;
    for (const entry of body && holds.length > 0 ? entries : [])
      if (body && isWithin(entry, body)) holds.push({ run: runAt(entry), withoutCpu: holder === "task", once: true });
    return { holds, ...(holder === "actor" && { replicas }) };
  };
}

function isListed({ file, start }: Call): boolean {
  return /=\s*\[\s*$/.test(file.text.slice(Math.max(0, start - 100), start));
}
