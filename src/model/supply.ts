import { memoized } from "./lists.js";
import type { Offer, Pool, Vendor } from "./pool.js";
import type { Span } from "./source.js";
import { parseTriplet } from "./triplet.js";

/** A pool's CPU in millicores, or its memory in MiB. */
export interface HostSupply {
  /** The resource under which the pool states it. */
  readonly name: string;
  /** Millicores or MiB in one unit of that resource. */
  readonly scale: number;
  readonly amount: Offer["amount"];
  /** It may turn out to be this much. */
  readonly upTo?: number;
  readonly at: Span;
}

/** A worker's cards of one model. */
export interface CardGroup {
  /** The resource that counts them: `NPU/Ascend910B4/count`, or a plain `gpu`. */
  readonly name: string;
  readonly vendor: Vendor;
  /** Null for a plain `gpu` or `npu`, unless the pool says what they are. */
  readonly model: string | null;
  readonly count: Offer["amount"];
  /** On each card. */
  readonly hbmMB: Offer["amount"];
  readonly streams: Offer["amount"];
  readonly at: Span;
}

/** What one worker offers to the engines that know CPU, memory and cards by their meaning, not by a name. */
export interface Supply {
  readonly cpu: HostSupply | undefined;
  readonly memory: HostSupply | undefined;
  readonly cards: readonly CardGroup[];
}

const STREAMS_PER_CARD = 110;

/** The names under which a pool states its CPU and its memory, each with its millicores or MiB. The first wins. */
export const HOST_NAMES = {
  cpu: { cpu_cores: 1000, cpu: 1, CPU: 1, cpu_num: 1 },
  memory: { memory_gb: 1024, memory: 1, Memory: 1, memory_mb: 1, memory_num: 1 },
} as const;

function hostSupply(pool: Pool, kind: "cpu" | "memory"): HostSupply | undefined {
  for (const [name, scale] of Object.entries<number>((pool.fixedNames ?? HOST_NAMES)[kind])) {
    const offer = pool.resources.get(name);
    if (!offer || (pool.sharedMemoryInDoubt && name !== `${kind}_num`)) continue;
    const { amount, reserved, at } = offer;
    if (typeof amount !== "number") return { name, scale, at, amount };
    if (!reserved) return { name, scale, at, amount: amount * scale };
    return { name, scale, at, amount: Math.max(0, amount - reserved.amount) * scale, upTo: amount * scale };
  }
  return undefined;
}

function memorySupply(pool: Pool): HostSupply | undefined {
  const whole = hostSupply(pool, "memory");
  const shared = pool.resources.get("shared_memory_num")?.amount;
  if (typeof whole?.amount !== "number" || shared === undefined) return whole;
  if (typeof shared !== "number") return { ...whole, amount: shared };
  const amount = Math.max(0, whole.amount - shared);
  return pool.sharedMemoryInDoubt
    ? { ...whole, amount, upTo: whole.amount }
    : { ...whole, amount, upTo: whole.upTo && whole.upTo - shared };
}

function wholeCards(amount: Offer["amount"]): Offer["amount"] {
  return typeof amount === "number" ? Math.floor(amount) : amount;
}

function cardGroups({ resources, sharedMemoryInDoubt, fixedNames, cardModel }: Pool): CardGroup[] {
  const groups = new Map<string, CardGroup>();
  for (const [written, offer] of resources) {
    const triplet = !fixedNames && parseTriplet(written);
    if (!triplet) continue;
    const prefix = `${triplet.vendor}/${triplet.chip}/`;
    const count = resources.get(`${prefix}count`);
    groups.set(prefix, {
      name: `${prefix}count`,
      vendor: triplet.vendor,
      model: triplet.chip,
      count: wholeCards(count?.amount ?? "unknown"),
      hbmMB: resources.get(`${prefix}HBM`)?.amount ?? "unknown",
      streams: resources.get(`${prefix}stream`)?.amount ?? STREAMS_PER_CARD,
      at: (count ?? offer).at,
    });
  }
  const cards = [...groups.values()];
  for (const vendor of ["GPU", "NPU"] as const) {
    const name = !fixedNames && resources.has(vendor.toLowerCase()) ? vendor.toLowerCase() : vendor;
    const plain = resources.get(name);
    // Beside named models, a plain count describes the same cards.
    if (!plain || sharedMemoryInDoubt || cards.some((group) => group.vendor === vendor)) continue;
    const count = wholeCards(plain.amount);
    const model = (count !== 0 && cardModel) || null;
    cards.push({ name, vendor, model, count, hbmMB: "unknown", streams: STREAMS_PER_CARD, at: plain.at });
  }
  return cards;
}

export const supplyOf = memoized((pool: Pool): Supply => ({
  cpu: hostSupply(pool, "cpu"),
  memory: memorySupply(pool),
  cards: cardGroups(pool),
}));
