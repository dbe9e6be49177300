import type { Rule } from "../../model/finding.js";
import { supplyOf } from "../../model/supply.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import { WRITTEN_POOL, type WrittenPool } from "../topics.js";

export const cardWithoutCount: Rule<WrittenPool> = {
  id: "card-without-count",
  on: WRITTEN_POOL,
  weak: true,
  severity: "warning",
  summary: "A worker's HBM or streams for a model that it has no count of",
  explanation:
    "A worker's cards are its NPU/<model>/count. HBM under another spelling of the model describes no card, and " +
    "the counted cards are left with no HBM, so a request for a slice of one is unknown.",
  check({ pool }) {
    if (pool.unknownResources || ![...pool.resources.keys()].some(looksLikeTriplet)) return [];
    const { cards } = supplyOf(pool);
    const counted = cards.filter(({ name }) => pool.resources.has(name));
    return cards
      .filter((card) => !counted.includes(card))
      .map(({ name, vendor, model, at }) => {
        const meant = counted.find((other) => other.vendor === vendor && other.model && other.hbmMB === "unknown");
        return {
          at,
          message: `pool ${quote(pool.name)} has no count of ${quote(model ?? vendor)}, so this describes no card`,
          related: meant && [{ at: meant.at, message: `these cards are ${quote(meant.model ?? vendor)}` }],
          help: meant
            ? `write the model as ${quote(meant.model ?? vendor)}, or add ${quote(name)}`
            : `add ${quote(name)}`,
        };
      });
  },
};
