// Rules on resource groups and function groups.
import type { Rule } from "../../../model/finding.js";
import { STRATEGIES } from "../../../model/request.js";
import { nearest } from "../../../model/spelling.js";
import { listOf, plural, quote } from "../../../model/wording.js";
import { VERIFIED_VERSION, functionGroupFault, MOST_MEMBERS } from "../amounts.js";
import { GROUP, type GroupFact } from "../topics.js";

export const yuanrongBundles: Rule<GroupFact> = {
  id: "yuanrong-bundles",
  on: GROUP,
  severity: "error",
  summary: "A resource group with resources outside its bundles",
  explanation:
    "A resource group reserves what its bundles list, and has no resources of its own. A `cpu`, `memory` or map of " +
    `resources beside \`bundles\` would be lost. ${VERIFIED_VERSION}`,
  *check(fact) {
    if (fact.kind !== "bundles") return;
    const { bundles, beside } = fact;
    const [first] = beside;
    if (!first) return;
    yield {
      at: first.key,
      message: `a resource group cannot have ${listOf(beside.map(({ name }) => quote(name)))} beside its bundles`,
      related: [{ at: bundles.key, message: "this makes the request a resource group" }],
      help: `put the amounts in each bundle, where CPU and memory are "CPU" and "Memory"`,
    };
  },
};

export const yuanrongStrategy: Rule<GroupFact> = {
  id: "yuanrong-strategy",
  on: GROUP,
  severity: "warning",
  fixable: "unsafe",
  summary: "A resource group's strategy that openYuanrong does not know",
  explanation:
    "The strategies are `PACK`, `SPREAD`, `STRICT_PACK` and `STRICT_SPREAD`, in capitals. Any other name is taken " +
    `for no strategy, without a word, and the bundles may then land on any nodes. ${VERIFIED_VERSION}`,
  *check(fact) {
    if (fact.kind !== "strategy") return;
    const { value, at } = fact;
    if (value === "" || value === "None" || STRATEGIES.some((known) => known === value)) return;
    const meant = nearest(value, STRATEGIES);
    yield {
      at,
      message: `openYuanrong ignores the strategy ${quote(value)}`,
      label: "the bundles may land on any nodes",
      help: meant ? `write ${quote(meant)}` : `use ${listOf(STRATEGIES, "or")}`,
    };
  },
};

export const yuanrongBundleIndex: Rule<GroupFact> = {
  id: "yuanrong-bundle-index",
  on: GROUP,
  severity: "error",
  summary: "A `bundle_index` that its resource group does not have",
  explanation:
    "Bundles are numbered from 0, and -1 stands for any of them. A lower index is refused, and a function with one " +
    `past the last bundle is never scheduled. ${VERIFIED_VERSION}`,
  *check(fact) {
    if (fact.kind !== "missing-bundle") return;
    const { index, at, bundles, group } = fact;
    yield {
      at,
      message: `the resource group has no bundle ${index}`,
      related: [{ at: group, message: `it has ${plural(bundles, "bundle")}` }],
      help: `write ${bundles > 1 ? `0 to ${bundles - 1}` : "0"}, or -1 for any bundle`,
    };
  },
};

const BUNDLE_SIZE = "scheduling_affinity_each_bundle_size";

export const yuanrongFunctionGroup: Rule<GroupFact> = {
  id: "yuanrong-function-group",
  on: GROUP,
  severity: "error",
  summary: "A function group whose size does not divide into its bundles",
  explanation:
    `\`create_function_group\` raises unless its options have a \`${BUNDLE_SIZE}\` above 0 that divides ` +
    `\`group_size\`. The scheduler refuses a group of more than ${MOST_MEMBERS}. ${VERIFIED_VERSION}`,
  *check(group) {
    if (group.kind !== "function-group") return;
    const { at, size, bundleSize } = group;
    const [fault, bundle] = [functionGroupFault(group), bundleSize === "unset" ? undefined : bundleSize];
    if (fault === "no-bundle") {
      const help = "set it to the number of members that must share a node, or to 1 if none must";
      yield { at: bundle?.at ?? at, message: `a function group needs a ${BUNDLE_SIZE} above 0`, help };
    } else if (fault === "size" && size) {
      const message = `a function group cannot have ${size.value} members`;
      yield { at: size.at, message, help: `ask for 1 to ${MOST_MEMBERS}` };
    } else if (fault && size && bundle) {
      yield {
        at: size.at,
        message: `a group of ${size.value} does not divide into bundles of ${bundle.value}`,
        related: [{ at: bundle.at, message: "the size of a bundle" }],
        help: `make group_size a multiple of ${bundle.value}, or change ${BUNDLE_SIZE}`,
      };
    }
  },
};
