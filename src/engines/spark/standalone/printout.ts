// The page /json of a standalone master: its workers, and the applications and drivers that wait for them.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import {
  amountAt,
  inUse,
  mixedUp,
  parsePrinted,
  readPrintout,
  recordWorkers,
  type Worker,
} from "../../../hosts/printout.js";
import { REQUEST } from "../../../model/fact.js";
import { idOf, type Offer } from "../../../model/pool.js";
import type { Need, Request } from "../../../model/request.js";
import { plural } from "../../../model/wording.js";
import { entriesOf, fail, itemsOf, type Node, nodeAt, numberAt, stringAt } from "../../../value/node.js";
import { deviceNeed } from "../needs.js";
import { masterHost } from "../submission.js";

const MASTER = { kind: "spark-printout", workers: { engine: "spark", host: "standalone" } } as const;

/** A worker's resources, or with the suffix "used" what is taken of them. */
function readSizes(worker: Node, suffix: "" | "used"): (readonly [string, Offer & { amount: number }])[] {
  const sizes = Object.entries({ cpu_cores: `cores${suffix}`, memory_mb: `memory${suffix}` }).map(([name, key]) => {
    const amount = suffix ? (numberAt(worker, key) ?? 0) : amountAt(worker, key);
    return [name, { amount, at: nodeAt(worker, key) ?? worker }] as const;
  });
  const devices = entriesOf(nodeAt(worker, `resources${suffix}`));
  return [
    ...sizes,
    ...devices.map(
      ({ name, key: at, value }) => [name, { amount: itemsOf(nodeAt(value, "addresses")).length, at }] as const,
    ),
  ];
}

function readWorker(worker: Node, addresses: string[]): Worker {
  const [at, resources] = [nodeAt(worker, "id") ?? worker, new Map(readSizes(worker, ""))];
  const used = readSizes(worker, "used").map(([name, { amount }]) => [name, amount] as const);
  const pool = { ...MASTER.workers, name: "spark", at, addresses, replicas: 1, nthreads: null, resources };
  return { id: stringAt(worker, "id") ?? String(worker.start), pool, occupants: inUse(at, used) };
}

/** An application's `cores` are those that it has been given. The page does not say how many an executor wants. */
function readWaiting(node: Node, isDriver: boolean): Request {
  const at = nodeAt(node, "name") ?? nodeAt(node, "id") ?? node;
  const keyOf = (what: string): string =>
    isDriver ? what : nodeAt(node, `${what}perexecutor`) ? `${what}perexecutor` : `${what}perslave`;
  const devices = itemsOf(nodeAt(node, keyOf("resources"))).map((one) =>
    deviceNeed(stringAt(one, "name") ?? "", amountAt(one, "amount"), one, "standalone"),
  );
  const needs: Need[] = [
    { kind: "cpu", amount: 1000 * (isDriver ? amountAt(node, "cores") : 1), at },
    { kind: "memory", amount: amountAt(node, keyOf("memory")), at: nodeAt(node, keyOf("memory")) ?? at },
    ...devices,
  ];
  const cause = isDriver
    ? "it may have been submitted a moment ago"
    : "its spark.executor.cores, which the page leaves out, may be too high";
  return {
    name: stringAt(node, "name") ?? stringAt(node, "id") ?? "application",
    at,
    engine: "spark",
    replicas: 1,
    tasks: [{ at, needs }],
    hosts: { standalone: {} },
    pending: { otherCause: cause },
  };
}

export function read(context: ReadContext): Outcome {
  return readPrintout(MASTER, context, () => {
    const root = parsePrinted(context.file);
    const inState = (key: string, state: string): Node[] =>
      itemsOf(nodeAt(root, key)).filter((one) => stringAt(one, "state") === state);
    if ((stringAt(root, "status") ?? "ALIVE") !== "ALIVE")
      fail(nodeAt(root, "status") ?? root, "this master is not the active one", "ask the master whose status is ALIVE");
    const alive = inState("workers", "ALIVE");
    const count = numberAt(root, "aliveworkers") ?? alive.length;
    const mismatch = `it counts ${plural(count, "live worker")} and lists ${alive.length}`;
    if (count !== alive.length) mixedUp(nodeAt(root, "aliveworkers") ?? root, mismatch);
    const waiting = [
      ...inState("activeapps", "WAITING").map((one) => readWaiting(one, false)),
      ...inState("activedrivers", "SUBMITTED").map((one) => readWaiting(one, true)),
    ];
    const addresses = [masterHost(stringAt(root, "url")) ?? []].flat();
    const workers = alive.map((one) => readWorker(one, addresses));
    const ids = recordWorkers(workers, MASTER, context).map(idOf);
    for (const request of waiting) context.record(REQUEST, { ...request, link: { kind: "ids", ids, at: request.at } });
  });
}
