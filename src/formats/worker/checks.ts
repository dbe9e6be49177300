// The faults of a pool in a worker file: where its keys stand, and what contradicts itself.
import { type Recorder, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import type { Offer, Pool } from "../../model/pool.js";
import { HOST_NAMES, supplyOf } from "../../model/supply.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { startOf } from "../../syntax/schema.js";
import { moveBlock } from "../../syntax/yaml/move.js";
import { type Entry, entryAt, type Mapping, nodeAt } from "../../value/node.js";
import { isNamedLikeJobs, isNamedLikeWorkers } from "../detect.js";
import { NATIVE_PATH, type ResourceBlock } from "./blocks.js";

/** A block of resources that stands where it is not read. `native` says why the file is in native layout, if it is. */
export function reportStrayBlock(
  pool: Mapping,
  { entry, chain }: ResourceBlock,
  native: string | undefined,
  recorder: Recorder,
): void {
  const [{ key: at, name }, path] = [entry, chain.map((step) => step.name).join(".")];
  const edits = moveBlock(pool, chain, native ? NATIVE_PATH : ["resources"]);
  const description = native ? "move it to distributed.worker.resources" : `make it "resources" at the root`;
  const fix = edits && { description, safe: false, edits };
  const isDotted = chain.some((step) => step.name.includes("."));
  if (native) {
    const where = isDotted ? "under a dotted key" : path === "resources" ? "at the root" : `at ${quote(path)}`;
    const help =
      "nest it under distributed: worker: resources:; or, if this is a root-layout worker file, pass " +
      "--dask-layout root and hand it to Dask with `resource-lint export`";
    report(recorder, "native-resources", {
      at,
      message: `Dask ignores resources ${where}; this file is in native layout since ${native}`,
      help,
      fix,
    });
  } else if (chain.length === 1 && !isDotted) {
    report(recorder, "root-level-resources", {
      at,
      message: `the key must be "resources", not ${quote(name)}`,
      help: `write "resources"`,
      fix,
    });
  } else {
    const otherwise = path === NATIVE_PATH.join(".") && !isDotted ? "keep it and pass" : "to distributed.worker, with";
    const help = `move it to the root; or, if Dask loads this file itself, ${otherwise} --dask-layout native`;
    report(recorder, "root-level-resources", {
      at,
      message: `"resources" must be at the root of a worker file, but it is at ${quote(path)}`,
      help,
      fix,
    });
  }
}

/** A root-layout pool that has no resources, or has the `loose` amounts at its root. */
export function describeMissingBlock(pool: Mapping, loose: readonly Entry[]): Problem {
  const help = `add "resources" at the root, with what one worker offers, such as gpu: 2`;
  if (!loose[0]) return { at: startOf(pool), message: `this pool has no "resources"`, help };
  const [verb, them] = loose.length > 1 ? ["are", "them"] : ["is", "it"];
  const blanks = /^\s/.test(loose[0].name) ? " with plain spaces; no-break and wide ones are text to YAML" : "";
  return {
    at: loose[0].key,
    message: `${listOf(loose.map(({ name }) => quote(name)))} ${verb} not indented under "resources", so no worker offers ${them}`,
    help: entryAt(pool, "resources")
      ? `indent ${them} under "resources"${blanks}`
      : `add "resources:", and indent ${them} under it`,
  };
}

export function checkLowerCase({ name, key: at }: Entry, recorder: Recorder): void {
  const to = name.toLowerCase();
  if (to === name || name === "CPU" || name === "Memory") return;
  const [message, help] = [
    `the resource name ${quote(name)} has capitals`,
    `write ${quote(to)}, on the workers and in the requests`,
  ];
  report(recorder, "lowercase-names", { at, message, help, rename: { from: name, to } });
}

function checkCardCounts(pool: Pool, recorder: Recorder): void {
  if (pool.unknownResources || ![...pool.resources.keys()].some(looksLikeTriplet)) return;
  const { cards } = supplyOf(pool);
  const counted = cards.filter(({ name }) => pool.resources.has(name));
  for (const { name, vendor, model, at } of cards.filter((card) => !counted.includes(card))) {
    const meant = counted.find((other) => other.vendor === vendor && other.model && other.hbmMB === "unknown");
    const right = quote(meant?.model ?? vendor);
    report(recorder, "card-without-count", {
      at,
      message: `pool ${quote(pool.name)} has no count of ${quote(model ?? vendor)}, so this describes no card`,
      related: meant && [{ at: meant.at, message: `these cards are ${right}` }],
      help: `${meant ? `write the model as ${right}, or ` : ""}add ${quote(name)}`,
    });
  }
}

/** A GB may be meant as 1000 MB or as 1024, and three times over in bytes. */
const isClose = (a: number, b: number): boolean => Math.abs(a - b) <= 0.08 * Math.max(a, b);

const HOST_SCALES = Object.entries(HOST_NAMES).map(([kind, scales]) => [kind, Object.entries(scales)] as const);

function checkRepeatedSizes({ resources }: Pool, recorder: Recorder): void {
  for (const [kind, scales] of HOST_SCALES) {
    const stated = scales.filter(([name]) => resources.has(name));
    const [winner, ...others] = stated.map(([name, scale]) => ({ name, scale, ...(resources.get(name) as Offer) }));
    const [unit, counted] = [kind === "cpu" ? "millicores" : "MB", Number(winner?.amount) * Number(winner?.scale)];
    for (const { name, scale, amount, at } of others) {
      if (typeof amount !== "number" || typeof winner?.amount !== "number" || amount === winner.amount) continue;
      if (isClose(amount * scale, counted) || isClose(amount, counted * 2 ** 20)) continue;
      report(recorder, "conflicting-amounts", {
        at,
        message: `${quote(name)} is ${formatNumber(amount * scale)} ${unit}, but ${quote(winner.name)} is ${formatNumber(counted)} ${unit}, and that one counts`,
        related: [{ at: winner.at, message: "this counts" }],
        help: `remove one of the two, or write ${formatNumber(counted / scale)}`,
      });
    }
  }
}

function checkReplicas({ replicas, count, adapt }: Pool, root: Mapping, recorder: Recorder): void {
  const at = nodeAt(root, "replicas");
  if (!at || !adapt || count === "unknown" || adapt.minimum > adapt.maximum) return;
  if (replicas >= adapt.minimum && replicas <= adapt.maximum) return;
  const bound = replicas > adapt.maximum ? "maximum" : "minimum";
  report(recorder, "replicas-out-of-bounds", {
    at,
    message: `"replicas" is ${replicas}, but the pool adapts to a ${bound} of ${adapt[bound]}`,
    related: [{ at: nodeAt(root, "adapt", bound) ?? adapt.at, message: "this is obeyed" }],
    help: `write ${adapt[bound]}, or ${bound === "maximum" ? "raise" : "lower"} the ${bound} to ${replicas}`,
  });
}

const POOL_ONLY = /^(nthreads|adapt|worker|distributed|labels|cost|min_replicas|max_replicas|machine)$/;

function looksLikeJob({ file, entries }: Mapping): boolean {
  if (entries.some(({ name }) => POOL_ONLY.test(name)) || !isNamedLikeJobs(file) || isNamedLikeWorkers(file))
    return false;
  return !/^["']?workers["']?:/m.test(file.text.slice(0, 2000));
}

/** The checks of a whole pool, beside the mapping that it was read from. */
export function checkPool(pool: Pool, root: Mapping, isNative: boolean, recorder: Recorder): void {
  checkCardCounts(pool, recorder);
  if (!isNative && pool.engine !== "dask") checkRepeatedSizes(pool, recorder);
  checkReplicas(pool, root, recorder);
  if (isNative || !looksLikeJob(root)) return;
  report(recorder, "job-as-pool", {
    at: pool.at,
    message: `${quote(pool.name)} looks like a job, but it counts as a pool that offers these resources`,
    help: `if it is a job, make it an item of a "requests:" list; if it is a pool, make it one of a "workers:" list`,
  });
}
