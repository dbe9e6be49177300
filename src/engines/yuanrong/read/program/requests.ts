// In: a program's calls and values, in any language. Out: its requests.
import type { ReadContext } from "../../../../carriers/reader.js";
import type { RequestBody } from "../../../../formats/request/dialect.js";
import { REQUEST } from "../../../../model/fact.js";
import { baseName, lineOf, type Span } from "../../../../model/source.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { isNamed, resolve } from "../../../../syntax/python/names.js";
import { argumentOf } from "../../../../syntax/python/values.js";
import { isLimitRefused, readLimit, type ResourceEntry } from "../../amounts.js";
import { makeRequestBody, readDemand, type TaskNeeds } from "../../demand.js";
import { ENGINE } from "../../detect.js";
import { LIMIT } from "../../topics.js";
import { selectionOf } from "./affinities.js";
import { bundleFinder } from "./bundles.js";
import type { OptionsClasses, PlainField } from "./classes.js";
import { readFunctionGroup } from "./function-groups.js";
import { readGroup } from "./groups.js";
import { askedOf } from "./maps.js";
import { optionsIn } from "./options.js";
import type { Options } from "./states.js";

interface Found {
  readonly at: Span;
  readonly body: RequestBody;
}

/** What one instance needs of a worker's resources. */
function readInstance(module: Module, { at, fields, custom }: Options, context: ReadContext): TaskNeeds {
  const entry = (field: PlainField): ResourceEntry | undefined => {
    const given = fields.get(field);
    return given && askedOf(module, given.key, given.value);
  };
  const host = { cpu: entry("cpu"), memory: entry("memory") };
  const reading = readDemand({ form: "options", at, ...host, custom }, context);
  const limits = (["cpu", "memory"] as const).flatMap(
    (kind) => readLimit(kind, entry(`${kind}Limit`), host[kind]) ?? [],
  );
  for (const limit of limits) context.record(LIMIT, limit);
  return limits.some(isLimitRefused) ? { ...reading, unusable: "its limit is below what it asks for" } : reading;
}

/** The calls of `create_function_group`, by the options that each is given. */
function functionGroupsIn(module: Module): Map<Expression | undefined, Call[]> {
  const byOptions = new Map<Expression | undefined, Call[]>();
  for (const call of module.calls) {
    const options =
      isNamed(call.callee, /^yr\.(fcc\.)?create_function_group$/) && argumentOf(module, call, "options", 3);
    if (options && !byOptions.get(resolve(options))?.push(call)) byOptions.set(resolve(options), [call]);
  }
  return byOptions;
}

/** Records a program's requests, and says whether it has any. */
export function recordRequests(module: Module, classes: OptionsClasses, context: ReadContext): boolean {
  const groups = module.calls.flatMap(
    (call) => (isNamed(call.callee, /^yr\.(apis\.)?create_resource_group$/) && readGroup(module, call, context)) || [],
  );
  const found: Found[] = groups.map(({ call, body }) => ({ at: call.callee, body }));
  const placingOf = bundleFinder(module, groups, context);
  const functionGroups = functionGroupsIn(module);
  for (const options of optionsIn(module, classes)) {
    const calls = functionGroups.get(options.made) ?? [];
    const instance = readInstance(module, options, context);
    for (const call of calls) {
      const { reading, shape } = readFunctionGroup(module, call, options, instance, context);
      found.push({ at: call.callee, body: { ...makeRequestBody([reading]), ...shape } });
    }
    if (calls.length > 0 || options.fields.size + options.custom.length + options.affinities.length === 0) continue;
    const { doubt, ...placing } = placingOf(options);
    // A bundle has the labels of whichever node it lands on.
    const { selectors, doubts } = selectionOf(options.affinities.map((one) => (placing.link ? { at: one.at } : one)));
    const body = makeRequestBody([{ ...instance, needs: [...instance.needs, ...doubts, ...(doubt ? [doubt] : [])] }]);
    const choice = selectors.length > 0 ? { pools: [], selector: [], affinities: selectors } : undefined;
    found.push({ at: options.at, body: { ...body, ...placing, choice } });
  }
  for (const { at, body } of found.sort((a, b) => a.at.start - b.at.start)) {
    const name = `${baseName(context.file)}:${lineOf(at)}`;
    context.record(REQUEST, { name, at, engine: ENGINE, replicas: 1, independent: true, ...body });
  }
  return found.length > 0;
}
