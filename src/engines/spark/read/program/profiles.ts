import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { chainOf, isNamed, methodOf, resolve } from "../../../../syntax/python/names.js";
import { argumentOf, valueOf } from "../../../../syntax/python/values.js";
import { bytesIn, MIB } from "../../settings/grammar.js";
import type { Profile } from "../../settings/setting.js";
import { profileOf, type ProfileRequest, type WrittenValue } from "../settings.js";
import { isJvm, sparkName, stepsOn, writtenIn } from "./steps.js";

const BUILDER = sparkName("ResourceProfileBuilder");
const SIDES = [
  ["executor", sparkName("ExecutorResourceRequests?")],
  ["task", sparkName("TaskResourceRequests?")],
] as const;
const REQUEST_METHODS = /^(cores|memory|memoryOverhead|pysparkMemory|off[hH]eapMemory|cpus|resource|addRequest)$/;

/** Until a SparkContext exists, PySpark parses sizes itself, and takes a decimal point. */
function inWholeMiB(amount: WrittenValue): WrittenValue {
  const [, number, unit] = /^(\d*\.\d+)([kmgt])$/i.exec(amount.text ?? "") ?? [];
  return unit ? { ...amount, text: `${Math.floor((Number(number) * bytesIn(unit)) / MIB)}m` } : amount;
}

/** `new ExecutorResourceRequest(name, amount, …)`, which guides pass to `require` as it is. */
function isSingle({ callee }: Call): boolean {
  return isNamed(callee, /ResourceRequest$/);
}

function requestIn(module: Module, side: ProfileRequest["side"], call: Call): ProfileRequest | undefined {
  const argument = (keyword: string, position: number): WrittenValue | undefined => {
    const expression = argumentOf(module, call, keyword, position);
    const written = expression && writtenIn(module, expression);
    const node = written && isJvm(module) ? valueOf(module, expression) : undefined;
    if (!written || node?.kind !== "scalar" || typeof node.value !== "number") return written;
    return { ...written, text: String(node.value), form: written.form === "number" ? "numeric" : written.form };
  };
  const method = isSingle(call) ? "resource" : (methodOf(call) ?? "");
  const added = method === "addRequest" && call.args[0] && resolve(call.args[0]);
  if (added) return added.kind === "call" && isSingle(added) ? requestIn(module, side, added) : undefined;
  if (method !== "resource") {
    const amount = argument("amount", 0);
    const name = /^offheap/i.test(method) ? "offHeap" : method;
    return (
      amount && {
        side,
        name,
        at: amount.at,
        amount: /memory/i.test(method) && !isJvm(module) ? inWholeMiB(amount) : amount,
      }
    );
  }
  const [name, amount] = [argument("resourceName", 0), argument("amount", 1)];
  if (name?.text === undefined || !amount) return undefined;
  const [discoveryScript, vendor] = [argument("discoveryScript", 2), argument("vendor", 3)];
  return { side, name: name.text, at: name.at, amount, discoveryScript, vendor };
}

/** What one `require(…)` adds; an item is undefined where that cannot be read. */
function required(module: Module, require: Call): (ProfileRequest | undefined)[] {
  const argument = argumentOf(module, require, "resourceRequest", 0);
  const root = argument && chainOf(argument).root;
  const [side] = (root?.kind === "call" && SIDES.find(([, name]) => isNamed(root.callee, name))) || [];
  if (!root || !side) return [undefined];
  if (root.kind === "call" && isSingle(root)) return [requestIn(module, side, root)];
  const { steps, escapes } = stepsOn(module, root, REQUEST_METHODS);
  // The builder copies the requests as they are at that moment.
  const before = steps.filter(({ at }) => at.end < require.end || at.block !== require.block);
  const requests = before.map(({ at, certain }) => (certain ? requestIn(module, side, at) : undefined));
  return escapes ? [...requests, undefined] : requests;
}

/** Each ResourceProfileBuilder of a program that requires something. */
export function profilesIn(module: Module): { readonly at: Expression; readonly profile: Profile }[] {
  return module.calls.flatMap((builder) => {
    if (!isNamed(builder.callee, BUILDER)) return [];
    const { steps, escapes } = stepsOn(module, builder, /^(require|clear\w+)$/);
    // After a `clear…`, what the builder holds depends on where it is built.
    if (steps.some(({ method }) => method !== "require")) return [];
    const all = steps.flatMap(({ at, certain }) => (certain ? required(module, at) : [undefined]));
    const requests = all.filter((request) => request !== undefined);
    const open = escapes || requests.length < all.length ? "the program makes some requests at run time" : undefined;
    return all.length > 0 ? { at: builder, profile: profileOf(requests, open) } : [];
  });
}
