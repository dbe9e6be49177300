// A size that dwarfs the others that its project states. It needs no machine to compare with.
import type { ResolveContext } from "../carriers/plugin.js";
import { REQUEST, type FactIndex, POOL, report } from "../model/fact.js";
import { highest, lowest } from "../model/lists.js";
import { type HostKind, type Pool } from "../model/pool.js";
import { type Request } from "../model/request.js";
import { supplyOf } from "../model/supply.js";
import { formatBytes, plural } from "../model/wording.js";
import { type LargestSize, LARGEST_SIZE, type Weighed } from "./index.js";
import { amountOf, isData, unitOfValue, type Written } from "./written.js";

/** Sizes of different kinds are weighed in CPUs, of which one goes with 2 GiB and eight with a GPU. */
const WEIGHTS = { cpus: 1, memory: 1 / 2 ** 31, gpus: 8 };
/** An outlier weighs this many times the next size. */
const FACTOR = 20;
/** The least that it is compared with: anywhere, in other files, and in a batch job, where one CPU often has much memory. */
const LEAST = { anywhere: 0.5, elsewhere: 2, inJob: 8 };
/** The most that a file's only size is compared with. */
const COMMON = 10;
/** Up to this many, a count of GPUs is often that of a whole job. */
const MOST_GPUS = 64;
/** Objects whose amounts are those of many machines. */
const OF_FLEET = /\bkind["']?\s*[:=]\s*["']?(NodePool|Provisioner|\w*Quota|\w*Queue)\b/;

/** What a batch job asks for as a whole, or of nodes that are made for it. */
const OF_JOB = /^(--)?(mem|gpus|ncpus|ngpus)$/;

/** ECS and Nomad count a "cpu" in parts, and memory with no unit. So a quantity beside it tells. */
function weigh(size: Written, hasQuantities: boolean): Weighed[] {
  const { key, kind, value, at, words } = size;
  const isSure = size.isSure && !OF_JOB.test(key) && (hasQuantities || !/\bcpu\b(?! v?cores)/.test(words));
  const amount = amountOf(size);
  // Memory in no known unit is taken for as much as it is likely to be.
  const likely = amount ?? (kind === "memory" ? Number(value) * 2 ** (Number(value) > 1024 ? 20 : 30) : 0);
  // Tokens for each GPU, and a large count that is not understood, are no sizes at all.
  const isOther = !isSure && (/ per /.test(words) || (kind !== "memory" && likely >= 128));
  if (!kind || !(likely > 0) || isOther) return [];
  return [{ key, kind, at, amount: likely, weight: likely * WEIGHTS[kind], isSure: isSure && amount !== undefined }];
}

export function findLargest(all: readonly Written[]): LargestSize | undefined {
  const hasQuantities = all.some((one) => one.kind === "memory" && unitOfValue(one));
  const sizes = all.flatMap((one) => weigh(one, hasQuantities)).sort((a, b) => b.weight - a.weight);
  const largest = sizes.find(({ isSure }) => isSure);
  if (!largest) return undefined;
  const { key, kind, at } = largest;
  // openYuanrong counts CPUs in thousandths.
  if (OF_FLEET.test(at.file.text) || (kind === "cpus" && !hasQuantities && /\byr\b|yuanrong/i.test(at.file.text)))
    return undefined;
  // Beside a count of nodes, a count of GPUs may be that of them all.
  if (kind === "gpus" && !/per/i.test(key) && /n(um)?[-_]?nodes/i.test(at.file.text)) return undefined;
  // A program or a template that sets a key twice may choose between a small run and a large one.
  const starts = sizes.filter((one) => one.key === key).map((one) => one.at.start);
  const around = at.file.text.slice(Math.max(0, lowest(starts, Number) - 100), highest(starts, Number));
  if (starts.length > 1 && !isData(at.file) && /\b(if|else|elif)\b|;;/.test(around)) return undefined;
  return { ...largest, next: sizes.find((one) => one !== largest) };
}

/** Whether a pool has room for a size, and is not made of it. */
function holds(pool: Pool, { kind, amount, at }: Weighed): boolean {
  const { cpu, memory, cards } = supplyOf(pool);
  const offers = {
    cpus: cpu ? [{ amount: Number(cpu.amount) / 1000, at: cpu.at }] : [],
    memory: memory ? [{ amount: Number(memory.amount) * 2 ** 20, at: memory.at }] : [],
    gpus: cards.map(({ count, at }) => ({ amount: Number(count), at })),
  };
  return offers[kind].some((offer) => offer.amount >= amount * (offer.at.file.path === at.file.path ? 1.1 : 0.9));
}

/** Whether it is far above the next size of its file or, if that has no other, above `elsewhere`. */
function dwarfs({ kind, at, amount, weight, next }: LargestSize, elsewhere: number): boolean {
  const beside = next ? Math.max(LEAST.anywhere, next.weight) : Math.max(LEAST.elsewhere, Math.min(elsewhere, COMMON));
  if (weight < FACTOR * beside || (kind === "gpus" && amount <= MOST_GPUS)) return false;
  return weight >= FACTOR * LEAST.inJob || !/^#(SBATCH|PBS)/m.test(at.file.text);
}

/** Whether it is one, unless other files bear it out. */
export function mayBeOutlier(size: LargestSize): boolean {
  return dwarfs(size, 0);
}

/** A second statement of about that size, or a machine that has it, says that it is meant. */
function isBorneOut(size: Weighed, facts: FactIndex): boolean {
  const isAlike = (one: Weighed): boolean =>
    one.at.file.path !== size.at.file.path &&
    one.kind === size.kind &&
    Math.abs(Math.log2(one.amount / size.amount)) < 0.5;
  return facts(LARGEST_SIZE).some(isAlike) || facts(POOL).some((pool) => holds(pool, size));
}

/** Where other files describe workers, placement judges what asks for them. A driver may run elsewhere. */
function isLeftToPlacement({ key, at: { file } }: Weighed, { facts, near }: ResolveContext): boolean {
  const isHere = ({ at }: Pool | Request): boolean => at.file.path === file.path;
  const isServed = ({ at, engine, hosts }: Request): boolean =>
    !near(at, engine, hosts && (Object.keys(hosts) as HostKind[])).pools.every(isHere);
  return !/driver/i.test(key) && facts(REQUEST).filter(isHere).some(isServed);
}

export function reportOutliers(context: ResolveContext): void {
  const { facts } = context;
  const all = facts(LARGEST_SIZE).toSorted((a, b) => b.weight - a.weight);
  for (const size of all) {
    const { kind, at, amount, weight } = size;
    const elsewhere = all[all[0] === size ? 1 : 0];
    if (!dwarfs(size, elsewhere?.weight ?? Infinity) || isBorneOut(size, facts) || isLeftToPlacement(size, context))
      continue;
    const shown = kind === "memory" ? formatBytes(amount) : plural(amount, kind === "cpus" ? "CPU" : "GPU");
    const next = [size.next ?? elsewhere].find((one) => one && weight >= FACTOR * one.weight);
    report(context, "outlying-size", {
      at,
      message: next
        ? `${shown} is out of all proportion to the other sizes of this ${size.next ? "file" : "project"}`
        : `few machines have ${shown}, and no machine here is known to`,
      related: next && [{ at: next.at, message: "the next largest" }],
      help: "check the number and its unit; if it is meant, describe a machine that has it in a worker file",
    });
  }
}
