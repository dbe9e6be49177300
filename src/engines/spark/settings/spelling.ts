import { fold, nearest } from "../../../model/spelling.js";
import { isResourceKey, KEY, KNOWN_KEYS, RESOURCE_KEY } from "./keys.js";

const RESOURCE_FIELDS = ["amount", "discoveryScript", "vendor"];

/** Keys that people expect from the name of a flag, or from another key. */
const EXPECTED = new Map([
  ["spark.num.executors", KEY.instances],
  ["spark.executor.num", KEY.instances],
  ["spark.executor.cpus", KEY.cores],
  ["spark.task.cores", KEY.taskCpus],
  ["spark.task.gpus", "spark.task.resource.gpu.amount"],
  ["spark.executor.gpus", "spark.executor.resource.gpu.amount"],
  ["spark.total.executor.cores", KEY.coresMax],
  ["spark.max.cores", KEY.coresMax],
  ["spark.deploy.mode", KEY.deployMode],
]);

function squash(key: string): string {
  return fold(key.replace(/^spark\./i, "")).replaceAll(".", "");
}

let bySquashed: ReadonlyMap<string, string> | undefined;

function meantResourceKey(key: string): string | undefined {
  const [root = "", owner = "", resource = "", name, field = "", extra] = key.split(".", 6);
  if (!field || extra !== undefined) return undefined;
  const parts = [
    nearest(root, ["spark"]),
    nearest(owner, ["driver", "executor", "task"]),
    nearest(resource, ["resource"]),
    name,
    nearest(field, RESOURCE_FIELDS),
  ];
  return parts.every(Boolean) ? parts.join(".") : undefined;
}

/** The resource key that a key is a near miss of. Spark has a thousand other keys, so a far one may well be real. */
export function meantKey(key: string): string | undefined {
  if (key.length > 100 || KNOWN_KEYS.includes(key)) return undefined;
  if (!key.startsWith("spark.") && isResourceKey(`spark.${key}`)) return `spark.${key}`;
  const resourceKey = meantResourceKey(key);
  if (resourceKey || RESOURCE_KEY.test(key)) return resourceKey === key ? undefined : resourceKey;
  bySquashed ??= new Map(KNOWN_KEYS.map((known) => [squash(known), known]));
  const squashed = squash(key);
  const near = key.startsWith("spark.") ? squashed : squashed.replace(/^(spakr|sprak|sark|spak|spar|park)/, "");
  const candidates = [...bySquashed.keys()].filter(({ length }) => Math.abs(length - near.length) <= 2);
  const closest = bySquashed.get(nearest(near, candidates) ?? "");
  // A further short part makes another key, such as spark.shuffle.service.db.enabled.
  const hasFurtherPart = closest && !bySquashed.has(near) && key.split(".").length > closest.split(".").length;
  return EXPECTED.get(key) ?? (hasFurtherPart ? undefined : closest);
}
