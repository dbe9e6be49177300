// ResourceProfileBuilder, and the executor and task requests that it requires.
import type { Span } from "../../../model/source.js";
import {
  type Call,
  explainUnknown,
  type Node,
  scalarOf,
  scalarValue,
  type Unknown,
  unknownAt,
} from "../../../value/node.js";
import { argumentOf, isNamed, makerOf, methodOf, type Program } from "../../../value/program.js";
import { possibleRuns } from "../conf/setting.js";
import { bytesIn, MIB } from "../conf/table.js";
import { makeProfile, type Profile, type ProfileRequest } from "../submission.js";
import { type Effect, replayBuilders, sparkName, type Step, unread, withConstant } from "./builders.js";

type Side = ProfileRequest["side"];

const CLASSES = [
  ["profile", sparkName("ResourceProfileBuilder")],
  ["executor", sparkName("ExecutorResourceRequests?")],
  ["task", sparkName("TaskResourceRequests?")],
] as const;
const REQUEST_METHODS = /^(cores|memory|memoryOverhead|pysparkMemory|off[hH]eapMemory|cpus|resource)$/;
const FLUENT = new RegExp(`${REQUEST_METHODS.source}|^(require|addRequest|clear\\w+)$`);

/** An amount as Spark has it. Until a SparkContext exists, PySpark parses sizes itself, and takes a decimal point. */
function readAmount(amount: Node, isPython: boolean): Pick<ProfileRequest, "amount" | "form"> {
  const value = scalarValue(amount);
  if (!isPython) return typeof value === "number" ? { amount: scalarOf(amount, value), form: "numeric" } : { amount };
  const [, number, unit] = /^(\d*\.\d+)([kmgt])$/i.exec(String(value)) ?? [];
  return { amount: unit ? scalarOf(amount, `${Math.floor((Number(number) * bytesIn(unit)) / MIB)}m`) : amount };
}

function readRequest(call: Call, method: string, side: Side, isPython: boolean): Effect<ProfileRequest> {
  const isCustom = method === "resource";
  const [named, amount] = [
    isCustom && argumentOf(call, "resourceName", 0),
    argumentOf(call, "amount", Number(isCustom)),
  ];
  const name = named ? scalarValue(withConstant(named)) : method.replace(/^offheap.*/i, "offHeap");
  if (typeof name !== "string" || !amount) return unread(named || call.result);
  const [discoveryScript, vendor] = [argumentOf(call, "discoveryScript", 2), argumentOf(call, "vendor", 3)];
  return {
    kind: "add",
    item: { side, name, at: named || amount, ...readAmount(amount, isPython), discoveryScript, vendor },
  };
}

/** The amount of a request is unknown if it is made in a branch, or if a later step may replace it. */
function toProfile(steps: readonly Step<ProfileRequest>[]): Profile {
  const last = steps.findLastIndex(({ kind }) => kind !== "add");
  const [opening] = steps.slice(last).flatMap((step) => (step.kind === "add" ? [] : step.why));
  const requests = steps.flatMap((step, index) => {
    if (step.kind !== "add") return [];
    const { item, when } = step;
    const why = index < last ? opening : when.length > 0 && unknownAt(item.at, "it depends on a condition");
    return why ? { ...item, amount: unknownAt(item.amount, why.why, why.cause ?? why) } : item;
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
