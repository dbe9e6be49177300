import { numberWithUnit } from "../../../formats/amounts.js";
import type { Rule } from "../../../model/finding.js";
import { parseQuantity } from "../../../model/quantity.js";
import { textOf } from "../../../model/source.js";
import { formatNumber, quote } from "../../../model/wording.js";
import { scalarValue } from "../../../value/node.js";
import { faultOf, PRECISION } from "../amounts.js";
import { RAY_AMOUNT, type RayAmount } from "../topics.js";
import { CHECKED } from "../verified-version.js";

/** The number that was meant by a text such as "4GB", "500m" or "4e9". */
function adviceForText({ entry, resource, of }: RayAmount): string {
  const text = String(scalarValue(entry.value));
  const written = textOf(entry.value);
  if (/e\+/.test(text) && /^\d+$/.test(written))
    return `Helm writes a large number with an exponent; write "${written}"`;
  const { number = "", unit = "" } = numberWithUnit(text) ?? {};
  const suffix =
    resource === "memory" ? unit.replace(/b$/i, "").replace(/^[mgt]/, (letter) => letter.toUpperCase()) : unit;
  const meant = number ? parseQuantity(suffix ? number + suffix : String(Number(number))) : undefined;
  if (meant === undefined) return `write a ${of === "request" ? "" : "whole "}number of 0 or more`;
  const amount = formatNumber(of === "request" && resource !== "memory" ? meant : Math.ceil(meant));
  const advice = `write ${amount}${of === "request" && /^["']/.test(written) ? " without quotes" : ""}`;
  return resource === "memory" ? `memory is in bytes; ${advice}` : advice;
}

export const rayAmount: Rule<RayAmount> = {
  id: "ray-amount",
  on: RAY_AMOUNT,
  severity: "error",
  fixable: "unsafe",
  summary: "An amount that Ray refuses: a unit, a fraction on a node, or a fraction of several GPUs",
  explanation:
    "A node has whole amounts, and `ray start` takes only digits for `--num-cpus`, `--num-gpus` and `--memory`, so " +
    "neither `4G` nor `4e9`. Helm turns an unquoted number of a million or more into such a form. A task may ask for " +
    "a fraction of 0.0001 or more, but of an accelerator only for a share of one, or for whole ones. " +
    CHECKED,
  *check(amount) {
    const { entry, resource, of } = amount;
    const [fault, value, at] = [faultOf(amount), scalarValue(entry.value), entry.value];
    const subject = of === "flag" ? entry.name : quote(entry.name);
    const number = Number(value);
    if (fault === "text") {
      const wanted = of === "request" ? "a number" : "a whole number of 0 or more";
      yield {
        at,
        message: `${subject} must be ${wanted}, so Ray refuses ${quote(String(value))}`,
        help: adviceForText(amount),
      };
    } else if (fault === "whole") {
      const help = `write ${Math.ceil(number)}; tasks may still ask for fractions of it`;
      yield { at, message: `a node has whole amounts, so Ray refuses ${number} for ${subject}`, help };
    } else if (fault === "precision") {
      const message = `Ray counts no finer than ${PRECISION}, so it refuses this amount of ${subject}`;
      yield { at, message, help: `write at least ${PRECISION}, or 0` };
    } else if (fault === "devices") {
      const message = `above 1, an amount of ${resource} must be whole, so Ray refuses ${formatNumber(number)}`;
      yield {
        at,
        message,
        help: `write ${Math.floor(number)} or ${Math.ceil(number)}, or a fraction below 1 to share one`,
      };
    }
  },
};
