// The calls that give Dask tasks which ask for resources.
import { isEmpty } from "../../../carriers/helm/values.js";
import type { ReadContext } from "../../../carriers/reader.js";
import type { RequestBody } from "../../../formats/request/dialect.js";
import type { Request } from "../../../model/request.js";
import { lineOf, type Located, type Span, stem } from "../../../model/source.js";
import { calleeSpan, callKey, distinctCalls, isComputedCallee, repeatKey } from "../../../value/calls.js";
import { formsOf, withKeys } from "../../../value/forms.js";
import { type Call, type Node, nodeAt, scalarValue, type Unknown } from "../../../value/node.js";
import {
  alwaysRunsWith,
  argumentOf,
  dottedNames,
  isNamed,
  makerOf,
  methodOf,
  originOf,
  receiverOf,
} from "../../../value/program.js";
import { readTask } from "../request.js";
import {
  daskName,
  type DaskProgram,
  findDestination,
  FOREIGN,
  isClient,
  isClientCall,
  lastName,
  statedArgument,
  traceObject,
} from "./program.js";

/** A client's method that other code is handed, as in `to_thread(client.submit, …)` or `retry(client.submit)(…)`. */
function unwrapForwarding(call: Call): Call {
  if (/^(submit|map)$/.test(methodOf(call) ?? "")) return call;
  const isSubmit = (given: Node): given is Unknown =>
    originOf(given)?.kind === "member" && lastName(given) === "submit";
  const { items } = call.args;
  const callee = items.find(isSubmit) ?? makerOf(call.callee)?.args.items.find(isSubmit);
  return callee ? { ...call, callee, args: { ...call.args, items: items.slice(items.indexOf(callee) + 1) } } : call;
}

/** Whether a call's `resources=` is Dask's. A collection's `map` hands its keywords to the user's function. */
function takesResources(call: Call, usesDask: boolean): boolean | "perhaps" {
  if (/^dask\.(\w+\.)?(annotate|compute|persist)$/.test(daskName(call.callee) ?? "")) return true;
  const [object, method = ""] = [receiverOf(call), methodOf(call)];
  if (!object || !/^(submit|map|get|get_executor|compute|persist)$/.test(method)) return false;
  const resources = nodeAt(call.keywords, "resources");
  const source = traceObject(object);
  const isDasks = source !== undefined && source !== FOREIGN;
  if (usesDask && isClient(object)) return method !== "get" || resources !== undefined || isDasks;
  if (method === "submit") return !source && resources !== undefined && "perhaps";
  if (!usesDask || !/^(compute|persist)$/.test(method)) return false;
  // Something imported as it is may be a module, or another library's object.
  return isDasks || (!source && resources !== undefined && !isNamed(object, /^\w+\./));
}

/** What a task asks for in each of the forms that its resources can take. None if it surely asks for nothing. */
function readForms({ keywords }: Call, context: ReadContext): (RequestBody & Pick<Request, "form">)[] {
  const forms = formsOf([withKeys(keywords, ["resources"])]).map(({ label, choose }) => {
    const resources = nodeAt(choose(keywords), "resources") ?? choose(keywords).open;
    const asks = resources && /unknown|mapping/.test(resources.kind) && !isEmpty(resources);
    return { ...readTask(resources, asks ? resources : keywords, context), form: label };
  });
  return forms.some(({ tasks, settled }) => settled ?? tasks[0]?.needs.length) ? forms : [];
}

/** The function that is submitted, or else the place of the call. */
function nameRequest(call: Call, at: Span): string {
  const subject = /^(submit|map)$/.test(methodOf(call) ?? "") ? call.args.items[0] : undefined;
  const name = (subject?.kind === "unknown" && subject.heldIn) || lastName(subject);
  return (/^(?!lambda$)[\p{L}_]/u.test(name) && name) || `${stem(call.file)}:${lineOf(at)}`;
}

function makesClient(call: Call): boolean {
  return (methodOf(call) === "get_client" && !dottedNames(call.callee)[0]?.includes(".")) || isClientCall(call);
}

/** A request, with the cluster or the host that its client sends it to. */
export interface SentRequest {
  readonly request: Request;
  readonly to: Call | Located<string> | undefined;
}

/** A request for each call that asks for resources, or that has keywords which cannot be read and may. */
export function readRequests({ calls, ownCalls, usesDask, context }: DaskProgram): SentRequest[] {
  const bodies = new Map<string, ReturnType<typeof readForms>>();
  const found = new Map<string, SentRequest[]>();
  const [only, other] = calls.filter(makesClient);
  for (const call of ownCalls.map(unwrapForwarding)) {
    const isDasks = takesResources(call, usesDask);
    const resources = isDasks && argumentOf(call, "resources");
    if (!resources) continue;
    const at = calleeSpan(call);
    const written = repeatKey(resources, resources);
    const forms = bodies.get(written) ?? readForms(call, context);
    bodies.set(written, forms);
    const request = {
      name: nameRequest(call, at),
      at,
      engine: "dask",
      replicas: 1,
      independent: true,
      onlyIfServed: isDasks === "perhaps" || resources === call.keywords.open,
      ...(isDasks === "perhaps" && { ifUnlinked: "if this is a Dask client" }),
      // The flag takes a task past the scheduler's check, and not past the worker's.
      ...(scalarValue(nodeAt(call.keywords, "allow_other_workers")) && {
        consequence: "it would hang or fail, despite allow_other_workers",
      }),
    };
    // Without a client of its own, a call uses the program's only one.
    const own = receiverOf(call);
    const shared =
      only && !other && !nodeAt(call.keywords, "scheduler") && alwaysRunsWith(only, call) ? only.result : undefined;
    const to = findDestination(own && (isClient(own) || methodOf(call) === "submit") ? own : shared);
    const target = to && ("callee" in to ? callKey(to) : to.value);
    found.set(
      [request.name, repeatKey(at), written, target].join("\n"),
      forms.map((body) => ({ request: { ...request, ...body }, to })),
    );
  }
  return [...found.values()].flat();
}

/** The calls that give `resources` to something which may be a client's method, though nothing shows that it is. */
export function findDoubtfulCalls({ ownCalls }: DaskProgram): Call[] {
  return distinctCalls(
    ownCalls.filter((call) => {
      const object = receiverOf(call);
      const mayBeClients = object ? methodOf(call) === "map" && !traceObject(object) : isComputedCallee(call);
      return mayBeClients && statedArgument(call, "resources") && !takesResources(unwrapForwarding(call), true);
    }),
  );
}
