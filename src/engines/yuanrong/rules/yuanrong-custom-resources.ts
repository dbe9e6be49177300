import type { Problem, Rule } from "../../../model/finding.js";
import { looksLikeTriplet } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, valueSpan } from "../../../value/node.js";
import { namesCards } from "../card-key.js";
import { customAmount } from "../node/values.js";
import { NODE_SETTING, type WrittenSetting } from "../topics.js";
import { CHECKED } from "../verified-version.js";

const ALL_LOST = "the node would start with no custom resources";

function* checkEntry(entry: Entry): Iterable<Problem> {
  if (customAmount(entry) === undefined) {
    yield {
      at: valueSpan(entry),
      message: `the amount of ${quote(entry.name)} must be a number of 0 or more, but it is ${describe(entry.value)}`,
      label: "the node would not offer it",
      help: "write a bare number, with no quotes and no unit",
    };
  } else if (looksLikeTriplet(entry.name)) {
    yield {
      at: entry.key,
      severity: "warning",
      message: `${quote(entry.name)} among custom resources gives the node no cards`,
      help: "remove it: a node detects its cards, by npu_collection_mode and gpu_collection_enable",
    };
  } else if (namesCards(entry.name)) {
    yield {
      at: entry.key,
      severity: "warning",
      message: `no request can use ${quote(entry.name)}, since a name of three parts asks for cards`,
      help: "use a name with fewer slashes",
    };
  }
}

export const yuanrongCustomResources: Rule<WrittenSetting> = {
  id: "yuanrong-custom-resources",
  on: NODE_SETTING,
  severity: "error",
  summary: "A node's `custom_resources` that is not a string holding a JSON map of names to numbers",
  explanation:
    "The agent parses this string as JSON. If that fails, or an amount is not a number, it only writes a line to " +
    "its log, and the node starts without the resources. A TOML table fails too, since `yr start` passes it on in " +
    `Python's notation. ${CHECKED}`,
  *check({ setting, custom }) {
    if (!custom) return;
    if (custom.kind === "map") {
      for (const entry of custom.map.entries) yield* checkEntry(entry);
    } else if (custom.kind === "broken") {
      const { at, message, help } = custom.fault;
      const cause = message.replace("the file", "the text");
      yield { at, message: `custom_resources is not valid JSON: ${cause}`, label: ALL_LOST, help };
    } else {
      const message =
        custom.kind === "not-text"
          ? `custom_resources must be a string that holds JSON, but it is ${describe(setting.value)}`
          : "the JSON in custom_resources must be a map of names to numbers";
      yield { at: valueSpan(setting), message, label: ALL_LOST, help: `write it like "{\\"ssd\\": 5}"` };
    }
  },
};
