import { SEPARATOR } from "../../../formats/names.js";
import { AMOUNT, FRACTIONAL_OFFER, MENTION, SEPARATED_NAME } from "../../../formats/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Span } from "../../../model/source.js";
import { type Scalar, scalarOf } from "../../../value/node.js";
import type { ParsedDaskLaunch } from "./launch.js";

interface Offered {
  readonly name: string;
  readonly at: Span;
  readonly amount: Scalar | undefined;
}

function offeredBy({ items, environment }: ParsedDaskLaunch): readonly Offered[] {
  if (!items) return environment.settings;
  return items.flatMap((item) => {
    if (item.kind !== "amount") return [];
    const { name, value, amount } = item;
    return [{ name: name.text, at: name.at, amount: amount === "unknown" ? undefined : scalarOf(value.at, amount) }];
  });
}

/** Records a launch's resources for the rules that every worker's resources get. */
export function recordOffered(launch: ParsedDaskLaunch, context: Recorder): void {
  for (const { name, at, amount } of offeredBy(launch)) {
    context.record(MENTION, { name, at, side: "worker", list: launch.command });
    if (SEPARATOR.test(name)) context.record(SEPARATED_NAME, { name, at, forbidden: false });
    if (!amount) continue;
    // The value stands in for its key too, which keeps the rules from offering a fix in YAML's notation.
    const entry = { name, key: amount, value: amount };
    context.record(AMOUNT, entry);
    if (typeof amount.value === "number" && amount.value % 1 > 0) context.record(FRACTIONAL_OFFER, entry);
  }
}
