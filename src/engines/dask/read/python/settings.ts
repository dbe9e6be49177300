import type { Pool } from "../../../../model/pool.js";
import type { Span } from "../../../../model/source.js";
import { wordAt } from "../../../../model/word.js";
import type { Call, Constant, Expression, Module, Pair } from "../../../../syntax/python/module.js";
import { dictOf, type Fields, fieldsOf, keywordsOf } from "../../../../syntax/python/values.js";
import type { Variable } from "../../../../syntax/shell/script.js";
import { SETS_RESOURCES } from "../../detect.js";
import { poolOfVariables, RESOURCE_VARIABLE } from "../../launch/read.js";
import { blankPool } from "./made.js";
import { offersIn } from "./offers.js";
import { calledName, calleeSpan, daskName, type DaskProgram } from "./program.js";
import { wordOf } from "./words.js";

/** The resources that a program configures: pools, still to be named, and places where it may configure others. */
interface ProgramSettings {
  readonly pools: Pool[];
  readonly unreadable: Span[];
}

const RESOURCES_KEY = "distributed.worker.resources";
/** Functions that pass no text on to a shell or to Dask's configuration. */
const ONLY_READS = /^(get|getenv|add_argument|option|print|debug|info|warn|warning|error)$/;

/** Collects the resources among config settings, whose keys may be dotted or nested. False if some may be hidden. */
function collect({ fields, open }: Fields, above: string, program: DaskProgram, pairs: Pair[]): boolean {
  let readable = !open;
  for (const [name, { key, value }] of fields) {
    const path = above + name.replaceAll("__", ".");
    if (path.startsWith(`${RESOURCES_KEY}.`)) {
      const resource = path.slice(RESOURCES_KEY.length + 1);
      pairs.push({ key: { ...key, kind: "constant", value: resource, block: value.block }, value });
    } else if (`${RESOURCES_KEY}.`.startsWith(`${path}.`)) {
      const inner = fieldsOf(program.module, value);
      if (!inner || !collect(inner, `${path}.`, program, pairs)) readable = false;
    }
    program.understood.push(key);
  }
  return readable;
}

/** The resources that one `dask.config.set(…)` sets. */
function readConfigSet(call: Call, program: DaskProgram, found: ProgramSettings): void {
  const { module } = program;
  const at = calleeSpan(call);
  const pairs: Pair[] = [];
  const settings = [...call.args.slice(0, 1).map((argument) => fieldsOf(module, argument)), keywordsOf(module, call)];
  if (!settings.map((fields) => fields && collect(fields, "", program, pairs)).every(Boolean))
    found.unreadable.push(at);
  const dict = pairs.length > 0 && dictOf(module, { ...at, kind: "dict", pairs, block: call.block });
  if (!dict) return;
  const offers = offersIn(dict, program);
  found.pools.push({ ...blankPool(at), ...offers });
}

/** Every `holder[key] = value`, `{key: value}` and `setdefault(key, value)`, by what it is stored in. */
function storesOf(
  { module }: DaskProgram,
  key: Constant,
  assigned: ReadonlyMap<Expression, Expression | undefined>,
): { holder: unknown; value: Expression } | undefined {
  const { parent } = key;
  if (parent?.kind === "dict") {
    const value = fieldsOf(module, parent)?.fields.get(String(key.value))?.value;
    return value && { holder: parent, value };
  }
  const isSetter = parent?.kind === "call" && /^(setdefault|putenv|setenv)$/.test(calledName(parent));
  const value = isSetter ? parent.args[1] : parent && assigned.get(parent);
  return value && { holder: key.block, value };
}

function readVariables(program: DaskProgram): Pool[] {
  const { module, context, understood } = program;
  const assigned = new Map<Expression, Expression | undefined>(
    module.assignments.map(({ target, value }) => [target, value]),
  );
  const environments = new Map<unknown, Map<string, Variable>>();
  for (const key of module.constants) {
    const name = String(key.value);
    const store = RESOURCE_VARIABLE.test(name) ? storesOf(program, key, assigned) : undefined;
    if (!store) continue;
    const variable = { name, at: wordAt(name, key).pieces[0]?.at ?? key, value: wordOf(module, store.value) };
    environments.set(store.holder, (environments.get(store.holder) ?? new Map<string, Variable>()).set(name, variable));
    understood.push(key);
  }
  return [...environments.values()].flatMap((environment) => {
    const [first] = environment.values();
    return first ? poolOfVariables("", first.at, environment, context) : [];
  });
}

/** Finds resources that the program puts into Dask's configuration or into the environment. Call it last. */
export function readSettings(program: DaskProgram): ProgramSettings {
  const { module, context, understood } = program;
  const found: ProgramSettings = { pools: readVariables(program), unreadable: [] };
  for (const call of configCalls(module)) readConfigSet(call, program, found);
  // Whatever is left, such as a command line for `subprocess`, may start workers that we cannot read.
  const rest: Span[] = module.constants.filter(({ value, start, end, parent }) => {
    if (typeof value !== "string" || !SETS_RESOURCES.test(value)) return false;
    if (understood.some((span) => span.file === context.file && span.start < end && start < span.end)) return false;
    return parent?.kind !== "call" || !ONLY_READS.test(calledName(parent));
  });
  return { pools: found.pools, unreadable: found.unreadable.concat(rest) };
}

export function configCalls({ calls }: Module): Call[] {
  return calls.filter(({ callee }) => /^dask\.config\.(set|update_defaults)$/.test(daskName(callee) ?? ""));
}
