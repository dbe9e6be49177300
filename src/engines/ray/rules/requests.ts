// Rules on the options of tasks, actors and placement groups.
import { replaceWith, type Rule, type RuleInfo } from "../../../model/finding.js";
import { STRATEGIES } from "../../../model/request.js";
import { textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { formatNumber, listOf, quote } from "../../../model/wording.js";
import { isUnknown } from "../../../syntax/template.js";
import { describe, itemsOf, scalarValue } from "../../../value/node.js";
import { parseStrategy } from "../groups.js";
import { CHECKED, FOLLOWS, GROUP_MEMBER, GROUP_SHAPE, type GroupMember, type GroupShape } from "../topics.js";

export const rayOption: RuleInfo = {
  id: "ray-option",
  severity: "error",
  fixable: "unsafe",
  summary: "An option, key or node type that Ray does not have, or a value of the wrong kind",
  explanation:
    "Ray refuses an option that it does not know, such as `num_gpu` on a task, `--num-cpu` for `ray start` and " +
    "`max_worker` in the launcher's file, whose `head_node_type` must be one of its node types. A Serve config, an " +
    "`autoscaling_config` and the chart ignore an unknown key instead, which is a warning. So is a key that is near no " +
    "known one, as a newer release may have it, and a deployment, cluster or group whose name is a slip from " +
    "one in the project. `resources` and `label_selector` are maps, `accelerator_type` is " +
    "text, and a selector's condition is `a`, `!a`, `in(a,b)` or `!in(a,b)`. The keys are those of Ray 2.52.1.",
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

export const rayConflict: RuleInfo = {
  id: "ray-conflict",
  severity: "error",
  summary: "Settings that Ray or KubeRay does not take together",
  explanation:
    "Serve refuses a number for `num_replicas` beside an `autoscaling_config`, and `max_replicas_per_node` beside " +
    "bundles. A `ScalingConfig` refuses `GPU` in `resources_per_worker` unless `use_gpu` is true. KubeRay refuses a " +
    "suspended group under the autoscaler. From 1.5 it also refuses `labels` in `rayStartParams`, and sizes there " +
    "beside a group's own `resources`, and its webhook refuses two groups of one name. Those depend on how it is " +
    "installed, and are warnings. So is a vLLM engine that needs more GPUs than the replica which starts it leaves " +
    `it. ${FOLLOWS}`,
};
