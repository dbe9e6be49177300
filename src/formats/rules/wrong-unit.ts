import type { Rule } from "../../model/finding.js";
import { formatNumber, quote } from "../../model/wording.js";
import { valueSpan } from "../../value/node.js";
import { usableAmount } from "../amounts.js";
import { AMOUNT, type AmountEntry } from "../topics.js";
import { convert, unitName, unitOf } from "../units.js";

/** The unit that an amount was plainly meant in, if it is not the one that it is taken in. */
function meantUnit({ name, unit, ofHost }: AmountEntry, amount: number): string | undefined {
  if (unit) return amount > (ofHost ? 256 : 64) ? undefined : unit === "MB" ? "gb" : "cores";
  // Cards have had from 8 to 192 GB, and a slice of one is seldom as small as that in MB.
  if (name.endsWith("/HBM"))
    return (amount >= 4 && amount <= 96) || [128, 141, 192].includes(amount) ? "gb" : undefined;
  if (amount >= 8000 && /(mem|memory|ram)[-_ ]gi?b$/i.test(name)) return "mb";
  return amount >= 2000 && amount % 500 === 0 && /^cpu[-_ ]cores$/i.test(name) ? "millicores" : undefined;
}

export const wrongUnit: Rule<AmountEntry> = {
  id: "wrong-unit",
  on: AMOUNT,
  weak: true,
  severity: "warning",
  summary: "An amount so small or so large that it was meant in another unit",
  explanation:
    "openYuanrong takes cpu in millicores, and memory and HBM in MB, and it does not check the range of a request " +
    "that has a triplet. A name such as memory_gb or cpu_cores states its own unit. An amount that is a thousand " +
    "times off still loads: a request then reserves next to nothing, or a pool seems to hold everything.",
  check(entry) {
    const amount = usableAmount(entry.value);
    const meant = amount && meantUnit(entry, amount);
    const unit = meant && unitOf(entry);
    const converted = unit && convert(amount, meant, unit);
    if (!converted) return [];
    const written = formatNumber(amount);
    return [
      {
        at: valueSpan(entry),
        message: `${quote(entry.name)} is in ${unitName(unit)}, so this is ${written} ${unitName(unit)}`,
        help: `if ${written} ${unitName(meant)} was meant, write ${formatNumber(converted)}`,
      },
    ];
  },
};
