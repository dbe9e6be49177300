// ResourceProfileBuilder, and the executor and task requests that it requires.
import type { Span } from "../../../../model/source.js";
import { type Call, explainUnknown, type Unknown, unknownAt } from "../../../../value/node.js";
import { argumentOf, isNamed, makerOf, methodOf, type Program } from "../../../../value/program.js";
import { possibleRuns } from "../../alternatives.js";
import { bytesIn, MIB } from "../../settings/grammar.js";
import type { Profile } from "../../settings/setting.js";
import { makeProfile, type ProfileRequest, type WrittenValue } from "../settings.js";
import { readArgument } from "./arguments.js";
import { type Effect, replayBuilders, sparkName, type Step, unread } from "./builders.js";

type Side = ProfileRequest["side"];

const CLASSES = [
  ["profile", sparkName("ResourceProfileBuilder")],
  ["executor", sparkName("ExecutorResourceRequests?")],
  ["task", sparkName("TaskResourceRequests?")],
] as const;
const REQUEST_METHODS = /^(cores|memory|memoryOverhead|pysparkMemory|off[hH]eapMemory|cpus|resource)$/;
const FLUENT = new RegExp(`${REQUEST_METHODS.source}|^(require|addRequest|clear\\w+)$`);

/** Until a SparkContext exists, PySpark parses sizes itself, and takes a decimal point. */
function inWholeMiB(amount: WrittenValue): WrittenValue {
  const [, number, unit] = /^(\d*\.\d+)([kmgt])$/i.exec(amount.text ?? "") ?? [];
  return unit ? { ...amount, text: `${Math.floor((Number(number) * bytesIn(unit)) / MIB)}m` } : amount;
}

function readRequest(call: Call, method: string, side: Side, isPython: boolean): Effect<ProfileRequest> {
  const argument = (keyword: string, position: number): WrittenValue | undefined => {
    const node = argumentOf(call, keyword, position);
    const written = node && readArgument(node, call);
    if (!written || isPython || node.kind !== "scalar" || typeof node.value !== "number") return written;
    return { ...written, text: String(node.value), form: written.form === "number" ? "numeric" : written.form };
  };
  if (method !== "resource") {
    const written = argument("amount", 0);
    if (!written) return unread(call.result);
    const amount = /memory/i.test(method) && isPython ? inWholeMiB(written) : written;
    return { kind: "add", item: { side, name: /^offheap/i.test(method) ? "offHeap" : method, at: amount.at, amount } };
  }
  const [name, amount] = [argument("resourceName", 0), argument("amount", 1)];
  if (name?.text === undefined || !amount) return unread(name?.why ?? call.result);
  const [discoveryScript, vendor] = [argument("discoveryScript", 2), argument("vendor", 3)];
  return { kind: "add", item: { side, name: name.text, at: name.at, amount, discoveryScript, vendor } };
}

/** The amount of a request is unknown if it is made in a branch, or if a later step may replace it. */
function toProfile(steps: readonly Step<ProfileRequest>[]): Profile {
  const last = steps.findLastIndex(({ kind }) => kind !== "add");
  const [opening] = steps.slice(last).flatMap((step) => (step.kind === "add" ? [] : step.why));
  const requests = steps.flatMap((step, index) => {
    if (step.kind !== "add") return [];
    const { item, when } = step;
    const why = index < last ? opening : when.length > 0 && unknownAt(item.at, "it depends on a condition");
    return why ? { ...item, amount: { ...item.amount, text: undefined, why } } : item;
  });
  return makeProfile(requests, opening && explainUnknown("some of its requests", opening));
}

/** Each ResourceProfileBuilder of a program that requires something. */
export function findProfiles(program: Program): { readonly at: Span; readonly profile: Profile }[] {
  const classify = (node: Unknown): "profile" | Side | undefined =>
    CLASSES.find(([, name]) => isNamed(makerOf(node)?.callee, name))?.[0];
  const effects = (call: Call, kind: "profile" | Side, isMaking: boolean): Effect<ProfileRequest>[] | undefined => {
    // `new ExecutorResourceRequest(name, amount, …)` is one request, which guides pass to `require` as it is.
    const method = !isMaking ? (methodOf(call) ?? "") : isNamed(call.callee, /Request$/) ? "resource" : undefined;
    if (method === undefined) return [];
    if (kind !== "profile" && REQUEST_METHODS.test(method))
      return [readRequest(call, method, kind, program.language === "python")];
    const from = /^(require|addRequest)$/.test(method) && argumentOf(call, "resourceRequest", 0);
    return from ? [{ kind: "copy", from }] : method === "build" ? [{ kind: "use" }] : undefined;
  };
  return replayBuilders(program, { classify, fluent: FLUENT, effects })
    .filter(({ kind, steps }) => kind === "profile" && steps.length > 0)
    .map(({ node, steps }) => {
      const runs = possibleRuns(steps.flatMap(({ when }) => when));
      const alternatives = runs.map((takes) =>
        toProfile(steps.filter(({ when }) => takes(when)).map((step) => ({ ...step, when: [] }))),
      );
      return { at: makerOf(node) ?? node, profile: { ...toProfile(steps), ...(runs.length > 1 && { alternatives }) } };
    });
}
