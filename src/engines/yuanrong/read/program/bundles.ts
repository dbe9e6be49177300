// A function that runs in a resource group gets only what its bundle has reserved, so the bundle is its pool.
import type { Recorder } from "../../../../model/fact.js";
import { POOL } from "../../../../model/fact.js";
import { idOf, type Offer, type Pool } from "../../../../model/pool.js";
import { invalid, type Need, type Request } from "../../../../model/request.js";
import { baseName, lineOf } from "../../../../model/source.js";
import type { Expression, Module } from "../../../../syntax/python/module.js";
import { enclosing, resolve } from "../../../../syntax/python/names.js";
import type { TaskNeeds } from "../../demand.js";
import { ENGINE } from "../../detect.js";
import { BUNDLE_INDEX } from "../../topics.js";
import type { ProgramGroup } from "./groups.js";
import { literalOf } from "./maps.js";
import type { Options } from "./states.js";

/** Where a function's options put it. */
export type Placing = Pick<Request, "link" | "settled"> & { readonly doubt?: Need };

function makePool(name: string, { at, needs, unusable }: TaskNeeds, replicas: number): Pool {
  const resources = new Map<string, Offer>();
  let unknownResources = unusable;
  for (const need of needs) {
    if (need.kind === "unknown") unknownResources = need.reason;
    else if (need.kind === "cards") {
      // Which model a bundle gets is known only once it is placed.
      const amount = need.use.kind === "whole" && !resources.has(need.vendor) ? need.use.count : "unknown";
      resources.set(need.vendor, { at: need.at, amount });
    } else {
      const key = need.kind === "named" ? need.name : need.kind === "cpu" ? "CPU" : "Memory";
      resources.set(key, { at: need.at, amount: need.amount, origin: need.origin });
    }
  }
  return { name, at, engine: ENGINE, linkedOnly: true, replicas, nthreads: null, resources, unknownResources };
}

/** The group that a name means: `group.name`, or a text that one group of the file, or of the function, has. */
function groupNamed(module: Module, name: Expression, groups: readonly ProgramGroup[]): ProgramGroup | undefined {
  const origin = resolve(name);
  if (origin.kind === "attribute" && /^(resource_group_)?name$/.test(origin.name))
    return groups.find(({ call }) => call === resolve(origin.object));
  const text = literalOf(module, name);
  const named = groups.filter((group) => text !== undefined && group.name === text);
  const near =
    named.length > 1 ? named.filter(({ call }) => enclosing(call, "function") === enclosing(name, "function")) : named;
  return near.length === 1 ? near[0] : undefined;
}

/** Returns a function that says where some options run. It records a bundle's pool when options first choose it. */
export function bundleFinder(
  module: Module,
  groups: readonly ProgramGroup[],
  recorder: Recorder,
): (options: Options) => Placing {
  const ids = new Map<TaskNeeds, string>();
  const idFor = ({ call, name, bundles = [] }: ProgramGroup, bundle: TaskNeeds): string => {
    const known = ids.get(bundle);
    if (known) return known;
    const title = `${name ?? `${baseName(call.file)}:${lineOf(call)}`}[${bundles.indexOf(bundle)}]`;
    const pool = makePool(title, bundle, bundles.filter((other) => other === bundle).length);
    recorder.record(POOL, pool);
    ids.set(bundle, idOf(pool));
    return idOf(pool);
  };
  return ({ fields }) => {
    const [named, indexed] = [fields.get("groupName"), fields.get("bundleIndex")];
    if (!named || literalOf(module, named.value) === "") return {};
    const group = named.value && groupNamed(module, named.value, groups);
    const index = indexed ? literalOf(module, indexed.value) : -1;
    const reason = "the bundle that it runs in cannot be read";
    if (!group?.bundles || typeof index !== "number") return { doubt: { kind: "unknown", at: named.key, reason } };
    const { bundles, call } = group;
    const chosen = index === -1 ? [...new Set(bundles)] : bundles.slice(index, index < 0 ? 0 : index + 1);
    if (chosen.length > 0) return { link: { kind: "ids", at: named.key, ids: chosen.map((one) => idFor(group, one)) } };
    recorder.record(BUNDLE_INDEX, {
      index,
      at: indexed?.value ?? named.key,
      bundles: bundles.length,
      group: call.callee,
    });
    return { settled: invalid("its group has no such bundle") };
  };
}
