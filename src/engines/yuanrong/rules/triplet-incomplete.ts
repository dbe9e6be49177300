import type { Rule } from "../../../model/finding.js";
import { listOf, quote } from "../../../model/wording.js";
import { type CardKey, chipOf, missingSliceTypes, SLICE_TYPES } from "../card-key.js";
import { CARDS, type RequestedCards } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const tripletIncomplete: Rule<RequestedCards> = {
  id: "triplet-incomplete",
  on: CARDS,
  severity: "error",
  summary: "A request without `count` that has some but not all of `HBM`, `latency` and `stream`",
  explanation:
    "Without `count`, openYuanrong refuses a request unless it has all of `HBM`, `latency` and `stream`. The three " +
    "describe one card, so they should have the same chip pattern. Nothing checks that they do, and differing " +
    `patterns are a warning. So is a missing type in a bundle, which openYuanrong does not check. ${CHECKED}`,
  *check({ keys, allKnown, inBundle }) {
    const [first] = keys;
    if (!allKnown || !first || keys.some(({ type }) => type === "count")) return;
    const missing = missingSliceTypes(keys);
    if (missing.length > 0) {
      const present = SLICE_TYPES.filter((type) => !missing.includes(type));
      yield {
        at: first.entry.key,
        message: `${listOf(present)} ${present.length > 1 ? "need" : "needs"} ${listOf(missing)} in the same request`,
        ...(inBundle ? { severity: "warning" } : { label: "openYuanrong refuses the request" }),
        help: `add ${listOf(missing.map((type) => quote(`${chipOf(first)}/${type}`)))}, or ask for cards by count`,
      };
      return;
    }
    const sizes = new Map<string, number>();
    for (const key of keys) sizes.set(chipOf(key), (sizes.get(chipOf(key)) ?? 0) + 1);
    const sizeOf = (key: CardKey): number => sizes.get(chipOf(key)) ?? 0;
    const usual = keys.reduce((best, key) => (sizeOf(key) > sizeOf(best) ? key : best));
    const odd = keys.find((key) => sizeOf(key) < SLICE_TYPES.length && chipOf(key) !== chipOf(usual));
    if (!odd) return;
    yield {
      at: odd.entry.key,
      severity: "warning",
      message: "HBM, latency and stream have different chip patterns, but describe one card",
      label: `${odd.type} is for ${quote(odd.chip)}`,
      related: [{ at: usual.entry.key, message: `${usual.type} is for ${quote(usual.chip)}` }],
      help: "use the same chip pattern in all three",
    };
  },
};
