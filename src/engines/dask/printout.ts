// What `client.scheduler_info()` returns, as JSON or as Python prints it.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { amountAt, mixedUp, parsePrinted, readPrintout, recordWorkers, type Worker } from "../../hosts/printout.js";
import type { Offer } from "../../model/pool.js";
import { plural } from "../../model/wording.js";
import { entriesOf, type Entry, fail, nodeAt, numberAt, scalarValue, stringAt } from "../../value/node.js";

const SCHEDULER_INFO = { kind: "dask-printout", workers: { engine: "dask" } };

function readOffer({ name, key, value }: Entry): [string, Offer] {
  const amount = scalarValue(value);
  const unread = /^inf/i.test(String(amount)) ? "unknown" : "poisonous";
  return [name, { amount: typeof amount === "number" ? amount : unread, at: key }];
}

function readWorker({ name: id, key: at, value: worker }: Entry): Worker | [] {
  // A paused worker comes back once it has freed memory.
  if (/clos|stop|fail/.test(stringAt(worker, "status") ?? "")) return [];
  const resources = new Map(entriesOf(nodeAt(worker, "resources")).map(readOffer));
  const nthreads = amountAt(worker, nodeAt(worker, "ncores") ? "ncores" : "nthreads");
  return { id, pool: { name: "dask", at, engine: "dask", replicas: 1, nthreads, resources } };
}

export function read(context: ReadContext): Outcome {
  return readPrintout(SCHEDULER_INFO, context, () => {
    const root = parsePrinted(context.file);
    const workers = nodeAt(root, "workers");
    if (workers?.kind !== "mapping") mixedUp({ ...root, end: root.start + 1 }, `it has no "workers"`);
    // Some releases of 2025 list five workers unless they are told otherwise.
    const [count = 0, listed] = [numberAt(root, "n_workers"), workers.entries.length];
    if (count > listed) {
      const message = `it lists only ${listed} of the cluster's ${plural(count, "worker")}`;
      fail(nodeAt(root, "n_workers") ?? root, message, "print client.scheduler_info(n_workers=-1)");
    }
    recordWorkers(workers.entries.flatMap(readWorker), SCHEDULER_INFO, context);
  });
}
