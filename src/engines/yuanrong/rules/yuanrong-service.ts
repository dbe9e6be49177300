import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { valueSpan } from "../../../value/node.js";
import { mostInService, serviceFault } from "../service-amount.js";
import { SERVICE_KEY, type ServiceKey } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongService: Rule<ServiceKey> = {
  id: "yuanrong-service",
  on: SERVICE_KEY,
  severity: "warning",
  summary: "A function's resources in `services.yaml` that openYuanrong cuts short, rejects or ignores",
  explanation:
    "openYuanrong reads only the leading digits of a function's `cpu` and `memory`, so `1Gi` is 1 MB and `0.5` is 0. " +
    "Its loader rejects the file if a function has more than 4000 millicores or 16000 MB, and ignores " +
    `\`customResources\`. ${CHECKED}`,
  *check({ entry, read }) {
    const help = "ask for it in the InvokeOptions of each call";
    if (!read) {
      yield { at: entry.key, message: `openYuanrong ignores ${quote(entry.name)} in a services file`, help };
      return;
    }
    const at = valueSpan(entry);
    const [unit, most] = [entry.name === "cpu" ? "millicores" : "MB", mostInService(entry.name)];
    const fault = serviceFault(entry.name, read);
    if (fault === "too-large") {
      const message = `a function in a services file may have at most ${most} ${unit}, not ${read.amount}`;
      yield { at, message, help: `lower it; if the function needs more, ${help}` };
    } else if (fault === "cut-short") {
      const message = `openYuanrong reads ${quote(read.text)} as ${read.amount} ${unit}`;
      yield { at, message, help: `write a whole number of ${unit}, with no unit` };
    }
  },
};
