import { WORKER_TRIPLET } from "../../../formats/topics.js";
import type { Rule } from "../../../model/finding.js";
import { parseTriplet } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import type { Entry } from "../../../value/node.js";
import { CHECKED } from "../verified-version.js";
import { tripletFormat } from "./triplet-format.js";

export const yuanrongLiteralModel: Rule<Entry> = {
  id: "yuanrong-literal-model",
  on: WORKER_TRIPLET,
  unless: [tripletFormat],
  severity: "warning",
  summary: "A worker's card model that is written like a pattern",
  explanation:
    "Only a request's chip is a regular expression. A node reports each card under its exact model, so in a worker " +
    `file \`NPU/Ascend.*/count\` is a model whose name ends with a dot and a star. ${CHECKED}`,
  *check({ name, key }) {
    const triplet = parseTriplet(name);
    if (!triplet || !/[*|^$\\?]|\.\+/.test(triplet.chip)) return;
    const example = triplet.vendor === "NPU" ? "910B4" : "NVIDIA A100";
    yield {
      at: key,
      message: `a worker's model is literal, so ${quote(triplet.chip)} is not a pattern here`,
      help: `write the cards' exact model, such as "${example}"`,
    };
  },
};
