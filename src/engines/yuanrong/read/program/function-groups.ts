// `create_function_group` starts its members all or none, and those of one bundle share a node.
import type { Recorder } from "../../../../model/fact.js";
import { invalid, type Need, type Request } from "../../../../model/request.js";
import type { Located } from "../../../../model/source.js";
import { formatNumber } from "../../../../model/wording.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { argumentOf } from "../../../../syntax/python/values.js";
import { functionGroupFault, MOST_MEMBERS } from "../../amounts.js";
import type { TaskNeeds } from "../../demand.js";
import { FUNCTION_GROUP } from "../../topics.js";
import { literalOf } from "./maps.js";
import type { Options } from "./states.js";

function together(need: Need, members: number): Need[] {
  const origin = (each: number): string => `${formatNumber(each)} for each of the ${members} members of a bundle`;
  if (need.kind === "unknown") return [need];
  if (need.kind !== "cards") return [{ ...need, amount: need.amount * members, origin: origin(need.amount) }];
  const { use, at } = need;
  if (use.kind === "slice")
    return [need, { kind: "unknown", at, reason: "how its members share cards is not worked out" }];
  // Each member's share must lie on one card.
  const count = use.kind === "whole" ? use.count * members : Math.ceil(members / Math.floor(1 / use.share));
  return [{ ...need, use: { kind: "whole", count }, origin: origin(use.kind === "whole" ? use.count : use.share) }];
}

/** One copy of the request is one bundle. `member` is what each function needs. */
export function readFunctionGroup(
  module: Module,
  call: Call,
  { fields, at }: Options,
  member: TaskNeeds,
  recorder: Recorder,
): { reading: TaskNeeds; shape: Partial<Pick<Request, "replicas" | "gang" | "settled">> } {
  const count = (expression: Expression | undefined): Located<number> | undefined => {
    const value = literalOf(module, expression);
    return expression && typeof value === "number" && Number.isInteger(value) ? { value, at: expression } : undefined;
  };
  const written = fields.get("bundleSize");
  const [size, bundleSize] = [count(argumentOf(module, call, "group_size", 2)), count(written?.value)];
  const group = { at, size, bundleSize: written ? bundleSize : ("unset" as const) };
  recorder.record(FUNCTION_GROUP, group);
  if (functionGroupFault(group)) return { reading: member, shape: { settled: invalid("its sizes are refused") } };
  const members = Math.min(bundleSize?.value ?? 1, MOST_MEMBERS);
  const needs = members > 1 ? member.needs.flatMap((need) => together(need, members)) : member.needs;
  // Bundles that are counted in whole cards may in truth share one, so their number proves nothing.
  const gang = members === 1 || !member.needs.some((need) => need.kind === "cards" && need.use.kind === "share");
  if (size && bundleSize) return { reading: { ...member, needs }, shape: { replicas: size.value / members, gang } };
  const doubt: Need = { kind: "unknown", at, reason: "the size of its function group or bundles cannot be read" };
  return { reading: { ...member, needs: [...needs, doubt] }, shape: {} };
}
