import type { Problem, Rule } from "../../../model/finding.js";
import { formatNumber, quote } from "../../../model/wording.js";
import { type Entry, valueSpan } from "../../../value/node.js";
import { amountFault, SMALLEST_SHARE } from "../card-key.js";
import { CARDS, type RequestedCards } from "../topics.js";
import { CHECKED } from "../verified-version.js";

function* checkAmount(entry: Entry, amount: number): Iterable<Problem> {
  const fault = amountFault(entry, amount);
  const at = valueSpan(entry);
  const written = formatNumber(amount);
  const isCount = entry.name.endsWith("/count");
  if (fault === "not-positive") {
    const help = isCount ? "ask for at least 1 card or a share of one, or remove the key" : "ask for more than 0";
    yield { at, message: `${quote(entry.name)} must be above 0, not ${written}`, help };
  } else if (fault === "too-small") {
    const message = `${written} is less than the smallest share of a card`;
    yield { at, message, help: `ask for at least ${SMALLEST_SHARE}` };
  } else if (fault === "fractional") {
    const help = `ask for ${Math.floor(amount)} or ${Math.ceil(amount)} cards; only a count below 1 shares a card`;
    yield { at, message: `a count above 1 must be whole, not ${written}`, help };
  }
}

export const tripletAmount: Rule<RequestedCards> = {
  id: "triplet-amount",
  on: CARDS,
  severity: "error",
  summary: "A request for 0 or less of a triplet, or for a fractional `count` above 1",
  explanation:
    "openYuanrong refuses a request in which any triplet's amount is 0 or less. A `count` of 1 or more takes whole " +
    `cards, so it must be whole. From 0.0001 up to 1, it takes that share of one card. A bundle may ask for 0. ${CHECKED}`,
  *check({ triplets }) {
    for (const { entry, amount } of triplets) if (amount !== undefined) yield* checkAmount(entry, amount);
  },
};
