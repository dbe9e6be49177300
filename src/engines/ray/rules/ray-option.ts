import type { Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, scalarValue, valueSpan } from "../../../value/node.js";
import { conditionOf, SIZING } from "../options.js";
import { REMOTE_OPTIONS, type RemoteOptions } from "../topics.js";
import { isUnknown, knownEntries, statedAt } from "../values.js";
import { CHECKED } from "../verified-version.js";

/** What people write for an option, beyond a slip of the hand. */
const MEANT: readonly (readonly [RegExp, string])[] = [
  [/^(n|num)?_?(cpus?|cores)$/i, "write num_cpus"],
  [/^((n|num|use)_?)?gpus?$/i, "write num_gpus"],
  [/^(mem|ram|(num_)?memory(_[gm]i?b|_limit)?)$/i, "write memory, in bytes"],
  [/^(gpu|accelerator)(_type|_model)?$/i, "write accelerator_type"],
  [/^(num_)?[tnh]pus?$/i, 'ask for it in resources, as in resources={"TPU": 4}'],
  [/^custom_resources$/, "write resources"],
];

/** Releases add options, so only one that was meant to give a size counts. */
function misspelt({ name, key }: Entry): Problem | undefined {
  if (SIZING.includes(name) || name.startsWith("_")) return undefined;
  const near = nearest(name, SIZING);
  const help = MEANT.find(([names]) => names.test(name))?.[1] ?? (near && `write ${near}`);
  return help ? { at: key, message: `Ray has no option ${quote(name)}`, help } : undefined;
}

function* selectorProblems(selector: Entry | undefined): Iterable<Problem> {
  for (const entry of knownEntries(selector?.value)) {
    if (isUnknown(entry.value) || conditionOf(entry.value)) continue;
    const message = `Ray refuses ${describe(entry.value)} as a condition on the label ${quote(entry.name)}`;
    yield { at: valueSpan(entry), message, help: 'write text of the form "a", "!a", "in(a,b)" or "!in(a,b)"' };
  }
}

export const rayOption: Rule<RemoteOptions> = {
  id: "ray-option",
  on: REMOTE_OPTIONS,
  severity: "error",
  fixable: "unsafe",
  summary: "A misspelt option of a task or an actor, or a value of the wrong kind",
  explanation:
    "Ray refuses an option that it does not know, such as `num_gpu` or `gpus`, and `object_store_memory` on a task. " +
    "A Serve config drops the unknown ones instead, so the replica does not get what was meant. `resources` and " +
    "`label_selector` are maps, `accelerator_type` is text, and a selector's condition is `a`, `!a`, `in(a,b)` or " +
    `\`!in(a,b)\`. Options that have nothing to do with sizes are not checked. ${CHECKED}`,
  *check({ options, holder }) {
    yield* knownEntries(options).flatMap((entry) => misspelt(entry) ?? []);
    const store = statedAt(options, "object_store_memory");
    if (store && holder === "task" && !isUnknown(store.value))
      yield { at: store.key, message: "Ray refuses object_store_memory on a task", help: "remove it" };
    for (const name of ["resources", "label_selector", "accelerator_type"]) {
      const entry = statedAt(options, name);
      if (!entry || isUnknown(entry.value)) continue;
      const isText = name === "accelerator_type";
      if (isText ? typeof scalarValue(entry.value) === "string" : entry.value.kind === "mapping") continue;
      const message = `${name} must be ${isText ? "text" : "a map"}, so Ray refuses ${describe(entry.value)}`;
      yield {
        at: valueSpan(entry),
        message,
        help: `write it like ${isText ? '"A100"' : name === "resources" ? '{"ssd": 1}' : '{"zone": "a"}'}`,
      };
    }
    yield* selectorProblems(statedAt(options, "label_selector"));
  },
};
