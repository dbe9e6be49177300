import type { KnownNeed, Shortfall } from "../../model/assessment.js";
import type { Pool } from "../../model/pool.js";
import { formatNumber, plural, quote } from "../../model/wording.js";

/** Why it cannot be said whether a worker meets a need. */
export interface Doubt {
  readonly kind: "unknown" | "invalid";
  readonly reason: string;
}

export const inDoubt = (reason: string): Doubt => ({ kind: "unknown", reason });

/** Why a pool's resources are not all known, if they are not. */
export function doubtAboutResources({ name, unknownResources }: Pool): Doubt | undefined {
  return unknownResources === undefined ? undefined : inDoubt(`pool ${quote(name)}: ${unknownResources}`);
}

export function unusableAmount(pool: Pool, name: string): Doubt {
  return { kind: "invalid", reason: `the ${quote(name)} of pool ${quote(pool.name)} is unusable as it is written` };
}

/** What a need is called: `"gpu"`, `CPU`, `NPU matching "Ascend9.*"`. */
export function nameOfNeed(need: KnownNeed): string {
  if (need.kind === "named") return quote(need.name);
  if (need.kind !== "cards") return need.kind === "cpu" ? "CPU" : "memory";
  return need.chip.matchesAll ? need.vendor : `${need.vendor} matching ${quote(need.chip.source)}`;
}

/** Kubernetes sizes are seldom whole MB. What is asked rounds up and what is there down, so that a gap never closes. */
export function inWholeMB(measure: string, amount: number, round: (amount: number) => number): number {
  return measure === "memory" && amount >= 100 ? round(Number(amount.toPrecision(12))) : amount;
}

type Short = Extract<Shortfall, { kind: "short" }>;

/** The amounts of a shortfall as messages give them. */
export function shownAmounts(shortfall: Short): Pick<Short, "asked" | "offered"> & { readonly gap: string } {
  const { kind } = shortfall.need;
  const asked = inWholeMB(kind, shortfall.asked, Math.ceil);
  const offered = inWholeMB(kind, shortfall.offered, Math.floor);
  return { asked, offered, gap: kind === "cpu" ? amountOf(shortfall, asked - offered) : formatNumber(asked - offered) };
}

/** An amount of what falls short, with its unit: `2 "gpu"`, `8250 MB of memory`. */
export function amountOf({ need, part }: Short, amount: number): string {
  if (need.kind === "named") return `${formatNumber(amount)} ${quote(need.name)}`;
  if (need.kind === "cpu") return amount % 1000 === 0 ? plural(amount / 1000, "core") : plural(amount, "millicore");
  if (need.kind !== "cards") return `${formatNumber(amount)} MB of memory`;
  if (part === "HBM") return `${formatNumber(amount)} MB of HBM on one card`;
  return part === "stream" ? `${plural(amount, "stream")} on one card` : plural(amount, `${need.vendor} card`);
}

export function describeShortfall(shortfall: Shortfall, pool: Pool): string {
  const where = `pool ${quote(pool.name)}`;
  if (shortfall.kind === "missing") return `${where} offers no ${nameOfNeed(shortfall.need)}`;
  const { need } = shortfall;
  const { asked, offered, gap } = shownAmounts(shortfall);
  const origin = need.origin ? ` (${need.origin})` : "";
  const has = need.kind === "cpu" ? amountOf(shortfall, offered) : formatNumber(offered);
  return `it needs ${amountOf(shortfall, asked)}${origin}, and a worker of ${where} has ${has}: ${gap} short`;
}
