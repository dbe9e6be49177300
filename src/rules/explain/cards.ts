import { decoyFor, type Pool, type Vendor } from "../../model/pool.js";
import type { CardNeed, ChipMatcher } from "../../model/request.js";
import { fold, nearest } from "../../model/spelling.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import { listOf, quote } from "../../model/wording.js";
import { nameOfNeed } from "../../placement/fit/outcome.js";
import type { Explanation } from "./explanation.js";

const LONGEST_MODEL = 80;
/** Older NPUs have it in their model, and newer ones do not. */
const BRAND = "Ascend";

/** How a pattern just misses a model, and what would match it. */
function nearMiss(chip: ChipMatcher, model: string): string | undefined {
  const { source } = chip;
  if (chip.literal) return nearest(source, [model]) && `models are matched exactly; write ${quote(model)}`;
  if (model.length > LONGEST_MODEL) return undefined;
  const glob = /(?<![.)\]])\*$/.test(source);
  const text = glob ? source.slice(0, -1) : source.replace(/\$$/, "");
  const starts = Array.from(model, (_, index) => model.slice(0, index + 1));
  if (starts.some((start) => chip.matches(start))) {
    const why = glob
      ? `"*" repeats the character before it, as this is no glob`
      : "a pattern must match the whole model";
    return `${why}; write ${quote(`${text}.*`)}`;
  }
  const printed = "a model is the name that npu-smi info prints";
  if (source.startsWith(BRAND) && chip.matches(BRAND + model))
    return `${printed}, which here has no "${BRAND}"; write ${quote(source.slice(BRAND.length))}`;
  if (model.startsWith(BRAND) && chip.matches(model.slice(BRAND.length)))
    return `${printed}: if that has no "${BRAND}", drop it from the pool, and otherwise write ${quote(BRAND + source)}`;
  if (text !== "" && model.includes(text)) return `a pattern must match the whole model; write ${quote(`.*${text}.*`)}`;
  const literal = text.replace(/\.[*+]$/, "");
  const byCase = literal !== "" && fold(model).includes(fold(literal));
  if (!byCase && nearest(literal, [model]) === undefined) return undefined;
  return `models are matched exactly, letter case included; write ${quote(model)}`;
}

/** A pool's cards of one vendor, without the models of which it has none. */
export function cardsOf(pool: Pool, vendor: Vendor): CardGroup[] {
  return supplyOf(pool).cards.filter((group) => group.vendor === vendor && group.count !== 0);
}

/** `carded` are the pools that have any cards of the need's vendor. */
export function explainMissingCards(need: CardNeed, pool: Pool, carded: readonly Pool[]): Explanation {
  const { vendor, chip } = need;
  const models = new Map<string, Explanation["related"][number]>();
  for (const owner of carded.includes(pool) ? [pool, ...carded] : carded) {
    for (const { model, at } of cardsOf(owner, vendor)) {
      if (model !== null && !models.has(model))
        models.set(model, { at, message: `pool ${quote(owner.name)} has ${quote(model)}` });
    }
  }
  const elsewhere = [...models.keys()].some((model) => chip.matches(model)) || (models.size === 0 && carded.length > 0);
  const label = `${elsewhere ? `pool ${quote(pool.name)} has no` : "no pool has any"} ${nameOfNeed(need)}`;
  const decoy = decoyFor(`${vendor}/${chip.source}/count`, pool);
  if (decoy) return { label, related: [{ at: decoy.at, message: decoy.message }], help: decoy.help };
  if (elsewhere || models.size === 0) {
    const related = [{ at: pool.at, message: `the nearest pool is ${quote(pool.name)}` }];
    const name = pool.fixedNames ? quote(vendor) : `${vendor}/<model>/count`;
    return { label, related, help: `give a pool such cards, as ${name}, or do not ask for them` };
  }
  for (const [model, line] of models) {
    const help = nearMiss(chip, model);
    if (help) return { label, related: [line], help, certain: true };
  }
  const help = `ask for a model that the cluster has: ${listOf([...models.keys()].map(quote), "or")}`;
  return { label, related: [...models.values()].slice(0, 2), help };
}
