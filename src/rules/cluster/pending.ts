// Why something waits now, though the cluster is large enough for it.
import type { Rule } from "../../model/finding.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { amountOf, shownAmounts } from "../../placement/fit/outcome.js";
import type { Crowding } from "../../placement/now.js";
import { CROWDING } from "../topics.js";

/** The pods of a workload that has been applied are named after it, and they are not in its way. */
function isRunning({ assessment: { request, served } }: Crowding): boolean {
  const [name = ""] = request.name.split(/[/ ]/);
  return served.some(({ busy }) => busy?.some(({ occupants }) => occupants.some((one) => one.name?.startsWith(name))));
}

export const noRoom: Rule<Crowding> = {
  id: "no-room",
  on: CROWDING,
  severity: "error",
  crossFile: true,
  summary: "A request that the cluster could run, but not beside what runs now",
  explanation:
    "A printout says what is in use: the requests of running pods, or the amounts that Ray, Spark's master or YARN " +
    "have handed out. What is left on each worker is too little, so the request waits until something ends or a " +
    "worker is added. It is an error for what the printout shows to be waiting, and a warning for the project's own " +
    "requests. One that could never run is `unplaceable`. Checked against Kubernetes 1.34.3, Ray 2.52.1 and Spark 4.1.2.",
  *check(crowding) {
    const { assessment, room, miss, evicted } = crowding;
    const { name, at, replicas, pending } = assessment.request;
    if (room >= (pending ? replicas : 1) || (!pending && isRunning(crowding))) return;
    const shorts = miss?.shortfalls.filter((one) => one.kind === "short") ?? [];
    const amounts = (pick: (shown: ReturnType<typeof shownAmounts>) => number): string =>
      listOf(shorts.map((one) => amountOf(one, pick(shownAmounts(one)))));
    const where = miss?.pool.totals ? "the cluster" : quote(miss?.pool.name ?? "");
    const more = pending && replicas > 1 ? `; that makes room for one of the ${replicas} that wait` : "";
    const going = listOf(
      evicted.map((one) => quote(one.name ?? "")),
      "and",
      5,
    );
    const free = going
      ? `stop ${going} on ${where}`
      : `free ${amounts(({ asked, offered }) => asked - offered)} on ${where}`;
    yield {
      at: shorts[0]?.need.at ?? at,
      message:
        room === 0
          ? `${quote(name)} ${pending ? "is pending, as it cannot" : "cannot"} run beside what runs now`
          : `only ${room} of the ${plural(replicas, "pending copy", "pending copies")} of ${quote(name)} can run beside what runs now`,
      label: shorts[0] && `needs ${amounts(({ asked }) => asked)}`,
      related: [
        ...(shorts[0] ? [{ at: shorts[0].at, message: `${where} has ${amounts(({ offered }) => offered)} free` }] : []),
        ...evicted.slice(0, 2).map((one) => ({ at: one.at, message: "this runs there" })),
      ],
      help: shorts[0]
        ? `${free}, or add a worker with ${amounts(({ asked }) => asked)}${more}`
        : "wait for running work to end, or add workers",
      severity: pending ? undefined : "warning",
    };
  },
};

export const pendingWithRoom: Rule<Crowding> = {
  id: "pending-with-room",
  on: CROWDING,
  severity: "warning",
  crossFile: true,
  summary: "Something that waits now, though the printouts show room for it",
  explanation:
    "The cause is something that the printouts leave out: pods of other namespaces, the cores of a Spark executor, " +
    "or a Ray task's label selector. A worker file never says what is in use.",
  *check({ assessment: { request }, room }) {
    if (!request.pending || room < request.replicas) return;
    const message = `${quote(request.name)} is pending, though nothing that was read keeps it from running`;
    yield { at: request.at, message, help: request.pending.otherCause };
  },
};
