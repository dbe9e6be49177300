// Rules on the options of tasks, actors and placement groups.
import { type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { STRATEGIES } from "../../../model/request.js";
import { textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { formatNumber, listOf, quote } from "../../../model/wording.js";
import { isUnknown } from "../../../syntax/template.js";
import { describe, type Entry, itemsOf, scalarValue, valueSpan } from "../../../value/node.js";
import { knownEntries, statedAt } from "../amounts.js";
import { parseStrategy } from "../groups.js";
import { parseCondition, SIZING } from "../options.js";
import {
  CHECKED,
  CONFLICT,
  type Conflict,
  FOLLOWS,
  GROUP_MEMBER,
  GROUP_SHAPE,
  type GroupMember,
  type GroupShape,
  REMOTE_OPTIONS,
  type RemoteOptions,
} from "../topics.js";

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
    if (isUnknown(entry.value) || parseCondition(entry.value)) continue;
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

const EXAMPLE = 'write a list of maps, such as [{"CPU": 1}, {"GPU": 1}]';

export const rayPlacementGroup: Rule<GroupShape> = {
  id: "ray-placement-group",
  on: GROUP_SHAPE,
  severity: "error",
  fixable: "safe",
  summary: "A placement group with no bundle, an empty bundle or an unknown strategy",
  explanation:
    "A placement group is a list of one or more bundles, each of which asks for more than 0 of something. Its strategy " +
    `is PACK, SPREAD, STRICT_PACK or STRICT_SPREAD, in capitals. The fix writes them. ${CHECKED}`,
  *check({ bundles, strategy }) {
    if (strategy && scalarValue(strategy) !== null && !isUnknown(strategy) && !parseStrategy(strategy)) {
      const written = String(scalarValue(strategy));
      const meant = nearest(written, STRATEGIES);
      const respelt = meant === written.toUpperCase() && textOf(strategy).replace(written, meant);
      yield {
        at: strategy,
        message: `Ray has no placement strategy ${quote(written)}`,
        help: `write ${meant ?? listOf(STRATEGIES, "or")}`,
        fix:
          respelt && respelt !== textOf(strategy)
            ? replaceWith(strategy, respelt, `write ${meant}`, "safe")
            : undefined,
      };
    }
    if (!bundles || isUnknown(bundles)) return;
    if (itemsOf(bundles).length === 0 && !(bundles.kind === "sequence" && bundles.open)) {
      const found = bundles.kind === "sequence" ? "an empty list" : describe(bundles);
      yield { at: bundles, message: `Ray refuses ${found} as the bundles of a placement group`, help: EXAMPLE };
    }
    for (const bundle of new Set(itemsOf(bundles))) {
      if (isUnknown(bundle)) continue;
      if (bundle.kind !== "mapping")
        yield { at: bundle, message: `Ray refuses ${describe(bundle)} as a bundle`, help: EXAMPLE };
      else if (!bundle.open && bundle.entries.every(({ value }) => scalarValue(value) === 0))
        yield {
          at: bundle,
          message: "Ray refuses a bundle that asks for nothing",
          help: "give it an amount above 0, or remove it",
        };
    }
  },
};

export const rayBundleFit: Rule<GroupMember> = {
  id: "ray-bundle-fit",
  on: GROUP_MEMBER,
  severity: "error",
  summary: "A task or an actor that fits no bundle of its placement group",
  explanation:
    "Inside a placement group, a task gets only what one bundle holds. It still asks for its default of 1 CPU, so a " +
    "bundle of GPUs alone runs nothing that lacks `num_cpus=0`. A Serve replica must fit the first bundle. " +
    CHECKED,
  *check({ name, asks, bundles, group, firstOnly }) {
    // Serve compares only these before it starts.
    const compared = [...asks].filter(([resource]) => !firstOnly || !/^(memory|accelerator_type:.*)$/.test(resource));
    const misses = (firstOnly ? bundles.slice(0, 1) : bundles)
      .map((bundle) => ({
        bundle,
        short: compared.filter(([key, { value }]) => (bundle.get(key)?.value ?? 0) < value),
      }))
      .sort((a, b) => a.short.length - b.short.length);
    const [resource, ask] = misses[0]?.short[0] ?? [];
    if (!resource || !ask) return;
    const offer = misses[0]?.bundle.get(resource);
    const where = firstOnly ? "the first bundle" : "the nearest bundle";
    yield {
      at: ask.at,
      message: `${quote(name)} ${firstOnly ? "does not fit the first" : "fits no"} bundle of its placement group, so Ray refuses it`,
      label: `needs ${formatNumber(ask.value)} ${quote(resource)}`,
      related: [{ at: offer?.at ?? group, message: `${where} has ${formatNumber(offer?.value ?? 0)}` }],
      help: `give a bundle ${quote(resource)}: ${formatNumber(ask.value)}, or ${resource === "CPU" ? `set num_cpus to ${offer?.value ?? 0}` : "ask for less"}`,
    };
  },
};

export const rayConflict: Rule<Conflict> = {
  id: "ray-conflict",
  on: CONFLICT,
  severity: "error",
  summary: "GPUs for Train's workers without use_gpu, or a group that is sized in two places",
  explanation:
    "A `ScalingConfig` refuses `GPU` in `resources_per_worker` unless `use_gpu` is true. A KubeRay group's own " +
    "`resources` win over the sizes in its `rayStartParams` for the autoscaler, and an operator that validates the " +
    `two refuses them together. That depends on its release, and is a warning. ${FOLLOWS}`,
  *check({ kind, at, other }) {
    if (kind === "use_gpu") {
      const related = [{ at: other, message: "use_gpu is not true here" }];
      yield { at, message: "Train refuses a GPU for each worker without use_gpu", related, help: "set use_gpu=True" };
      return;
    }
    yield {
      at,
      severity: "warning",
      message: "the group is sized both in rayStartParams and by its own resources, which KubeRay's validation refuses",
      related: [{ at: other, message: "the autoscaler goes by these" }],
      help: "state the sizes in one of the two",
    };
  },
};
