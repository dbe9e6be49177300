import type { ReadContext } from "../../../../carriers/reader.js";
import { type Span, spanOf } from "../../../../model/source.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { chainOf, dottedNames, methodOf, resolve } from "../../../../syntax/python/names.js";
import { SYSTEM } from "../../detect.js";

/** A Python file that uses Dask, while it is being read. */
export interface DaskProgram {
  readonly module: Module;
  readonly context: ReadContext;
  readonly mentionsResources: boolean;
  /** It puts settings under `jobqueue` into Dask's config. */
  readonly configuresJobs: boolean;
  /** It resizes a cluster that it reaches through a client. */
  readonly resizesUnnamed: boolean;
  /** The strings whose meaning has been taken into account. */
  readonly understood: Span[];
}

/** Dask, and the packages that deploy it. */
export const DASK_PACKAGE = /^(dask(_\w+)?|distributed|coiled)(\.|$)/;

export const JOBQUEUE_CLASS = new RegExp(`^${SYSTEM}Cluster$`, "i");

/** The full name of something that is imported from Dask. */
export function daskName(expression: Expression): string | undefined {
  return dottedNames(expression).find((name) => DASK_PACKAGE.test(name));
}

/** The name as it is written at the end of an expression: `client` in `self.client`. */
export function lastName(expression: Expression): string {
  return expression.kind === "name" || expression.kind === "attribute" ? expression.name : "";
}

/** What a call's function or class is called where it is defined, whatever alias it has here. */
export function calledName({ callee }: Call): string {
  const name = daskName(callee) ?? lastName(callee);
  return name.slice(name.lastIndexOf(".") + 1);
}

/** Where to point at a call: at the last name before its brackets. */
export function calleeSpan({ callee }: Call): Span {
  return callee.kind === "attribute" ? callee.nameAt : spanOf(callee.file, callee.start, callee.end);
}

/** Where an object comes from: a call or type of Dask's, of something else, or nowhere that this file shows. */
type ObjectOrigin = { readonly kind: "dask"; readonly name: string } | { readonly kind: "other" | "unknown" };

function originOfMaker(maker: Expression): ObjectOrigin {
  const name = daskName(maker);
  if (name) return { kind: "dask", name };
  const imported = dottedNames(maker).some((dotted) => dotted.includes(".") && !dotted.startsWith("."));
  const written = lastName(maker);
  // These say nothing of the object, or wrap Dask's collections.
  if (/dask/i.test(written) || /^(typing\.|object$|xarray\.)/.test(dottedNames(maker)[0] ?? ""))
    return { kind: "unknown" };
  // A project's own `get_client()` may well return Dask's; another package's class, or one of this file, does not.
  const isFactory = /^[a-z_]*(client|cluster)/.test(written);
  return { kind: /^[A-Z]/.test(written) || (imported && !isFactory) ? "other" : "unknown" };
}

export function originOf(object: Expression): ObjectOrigin {
  const { root, calls } = chainOf(object);
  if (root.kind === "call") return originOfMaker(root.callee);
  const name = daskName(root);
  if (name) return { kind: "dask", name };
  const binding = root.kind === "name" ? root.binding : undefined;
  if (binding?.kind === "parameter" && binding.annotation && calls.length === 0)
    return originOfMaker(binding.annotation);
  // `from app.cluster import client` tells nothing, but `import ray` does.
  return { kind: binding?.kind === "import" && !binding.path.includes(".") ? "other" : "unknown" };
}

const MAKES_CLIENT = /(^|\.)(Client|(get|default|worker)_client|get_executor)(\.current)?$/;

/** Whether an object is a Dask client, by where it comes from or, failing that, by what it is called. */
export function isClient(object: Expression): boolean {
  const origin = originOf(object);
  const value = resolve(object);
  if (origin.kind === "other") return false;
  if (value.kind === "call" && /^(get_client|get_executor|current)$/.test(methodOf(value) ?? "")) return true;
  if (origin.kind === "dask") return MAKES_CLIENT.test(origin.name);
  return [object, value].some((each) =>
    /^c\d?$|^cl$|client|dask/i.test(lastName(each.kind === "call" ? each.callee : each)),
  );
}
