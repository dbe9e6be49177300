import type { Rule } from "../../../model/finding.js";
import { listOf } from "../../../model/wording.js";
import { slicesBesideCount } from "../card-key.js";
import { CARDS, type RequestedCards } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const countExclusive: Rule<RequestedCards> = {
  id: "count-exclusive",
  on: CARDS,
  severity: "error",
  summary: "A request with `count` beside `HBM`, `latency` or `stream`",
  explanation:
    "A request takes cards by `count`, or part of one card by `HBM`, `latency` and `stream`. openYuanrong refuses " +
    `one that does both, even if the keys name different vendors or chips. It does not check a bundle, so there this is a warning. ${CHECKED}`,
  *check({ keys, inBundle }) {
    const count = keys.find(({ type }) => type === "count");
    const others = slicesBesideCount(keys);
    if (!count || others.length === 0) return;
    yield {
      at: count.entry.key,
      ...(inBundle && { severity: "warning" }),
      message: `count cannot be combined with ${listOf(others.map(({ type }) => type))} in one request`,
      label: "asks for cards by number",
      related: others.map(({ entry }) => ({ at: entry.key, message: "asks for part of one card" })),
      help: "keep either count alone, or HBM, latency and stream together",
    };
  },
};
