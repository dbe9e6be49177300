// In: what a program does, in any language. Out: its requests.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import type { RequestBody } from "../../../formats/request/dialect.js";
import { REQUEST, SKIPPED, UNHEARD } from "../../../model/fact.js";
import { baseName, lineOf, type Span } from "../../../model/source.js";
import { isNamed, type Program } from "../../../value/program.js";
import { explainUnknown, toPlain } from "../../../value/node.js";
import { makeRequestBody, readDemand, type TaskNeeds } from "../demand.js";
import { ENGINE } from "../detect.js";
import { checkLimit, checkOptionNames } from "../tables.js";
import { selectNodes } from "./affinities.js";
import { makeBundleFinder, readFunctionGroup, readGroup } from "./groups.js";
import { findOptions, type OptionsUse } from "./history.js";
import { listForms, type Options } from "./options.js";

interface Found {
  readonly at: Span;
  readonly form: string | undefined;
  readonly body: RequestBody;
}

/** What one instance needs of a worker's resources. */
function readInstance({ at, fields, custom, mayNotOccur }: Options, context: ReadContext): TaskNeeds {
  const host = { cpu: fields.get("cpu"), memory: fields.get("memory") };
  const reading = readDemand({ form: "options", at, ...host, custom, mayNotOccur }, context);
  const refused = (["cpu", "memory"] as const).filter((kind) => {
    const limit = fields.get(`${kind}Limit`);
    return limit && checkLimit(kind, limit, host[kind], mayNotOccur ? UNHEARD : context);
  });
  return refused.length > 0 ? { ...reading, unusable: "its limit is below what it asks for" } : reading;
}

function readUse(use: OptionsUse, findBundle: ReturnType<typeof makeBundleFinder>, context: ReadContext): Found[] {
  const { call } = use;
  return listForms(use).map((options) => {
    const instance = readInstance(options, context);
    if (call && isNamed(call.callee, /^yr\.(fcc\.)?create_function_group$/)) {
      const { reading, shape } = readFunctionGroup(call, options, instance, context);
      return { at: call.callee, form: options.form, body: { ...makeRequestBody([reading]), ...shape } };
    }
    const { doubt, ...placing } = findBundle(options, use);
    // A bundle has the labels of whichever node it lands on.
    const { selectors, doubts } = selectNodes(options.affinities.map((one) => (placing.link ? { at: one.at } : one)));
    const body = makeRequestBody([{ ...instance, needs: [...instance.needs, ...doubts, ...(doubt ? [doubt] : [])] }]);
    const choice = selectors.length > 0 ? { pools: [], selector: [], affinities: selectors } : undefined;
    return { at: options.at, form: options.form, body: { ...body, ...placing, choice } };
  });
}

/** Options that another module sets up by itself are that module's request. */
function inOwnFile(use: OptionsUse, { file }: Program): OptionsUse[] {
  if (use.at.file === file) return [use];
  const values = use.steps.flatMap(({ value }) => [
    value,
    ...(value.kind === "mapping" ? value.entries.map((entry) => entry.value) : []),
  ]);
  const own = values.find((value) => value.file === file);
  return own ? [{ ...use, at: use.call?.file === file ? use.call.callee : own }] : [];
}

/** A function that is called twice with the same values makes one request. */
function dropRepeats(uses: readonly OptionsUse[]): OptionsUse[] {
  const describe = ({ at, steps }: OptionsUse): string =>
    JSON.stringify([at.start, steps.map(({ key, value }) => [key.start, toPlain(value)])]);
  const isGroup = ({ call }: OptionsUse): number | undefined =>
    isNamed(call?.callee, /function_group$/) ? call?.start : undefined;
  return [...new Map(uses.map((use) => [`${isGroup(use)} ${describe(use)}`, use])).values()];
}

export function read(program: Program, context: ReadContext): Outcome {
  const groups = program.calls
    .filter((call) => call.file === program.file && isNamed(call.callee, /^yr\.(apis\.)?create_resource_group$/))
    .flatMap((call) => readGroup(call, context));
  checkOptionNames(program, context);
  const findBundle = makeBundleFinder(groups, context);
  const { uses, unread } = findOptions(program);
  const found = [
    ...groups.map(({ call, form, body }): Found => ({ at: call.callee, form, body })),
    ...dropRepeats(uses.flatMap((use) => inOwnFile(use, program))).flatMap((use) => readUse(use, findBundle, context)),
  ];
  for (const { at, form, body } of found.sort((a, b) => a.at.start - b.at.start)) {
    const name = `${baseName(context.file)}:${lineOf(at)}`;
    context.record(REQUEST, { name, at, form, engine: ENGINE, replicas: 1, independent: true, ...body });
  }
  const skipped = new Map(unread.filter(({ file }) => file === program.file).map((at) => [at.start, at]));
  for (const at of skipped.values())
    context.record(SKIPPED, { at, reason: explainUnknown("an openYuanrong call's options", at) });
  const isRead = found.length + skipped.size + program.failing.length > 0;
  return isRead ? { kind: program.language } : undefined;
}
