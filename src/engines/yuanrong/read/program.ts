// In: what a program does, in any language. Out: its requests.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import type { RequestBody } from "../../../formats/request/dialect.js";
import { type Recorder, REQUEST, SKIPPED, UNHEARD } from "../../../model/fact.js";
import { baseName, isTestFile, lineOf, type Span } from "../../../model/source.js";
import { checkSettings } from "../../../settings/check.js";
import type { Setting, Table } from "../../../settings/table.js";
import {
  type Call,
  type Entry,
  explainUnknown,
  type Mapping,
  mappingOf,
  toPlain,
  unknownAt,
} from "../../../value/node.js";
import { alwaysRunsWith, dottedNames, isNamed, makerOf, type Program } from "../../../value/program.js";
import { DEFAULT_SIZE, makeRequestBody, readDemand, type TaskNeeds } from "../demand.js";
import { ENGINE } from "../detect.js";
import { makeBundleFinder, readFunctionGroup, readGroup } from "./groups.js";
import { findOptions, listForms, type Options, type OptionsUse } from "./options.js";
import { selectNodes } from "./steps.js";
import generated from "../../../../tables/yuanrong.json" with { type: "json" };

interface Found {
  readonly at: Span;
  readonly form: string | undefined;
  readonly body: RequestBody;
}

const DIALECT = { readBy: "openYuanrong", rules: { key: "yuanrong-host-name", other: "yuanrong-limit" } } as const;

/** A dataclass refuses a keyword that it lacks, and takes any attribute without a word. */
function checkNames(
  given: Mapping,
  maker: Call | undefined,
  onUnknown: "refuses" | "ignores",
  recorder: Recorder,
): void {
  const title = /^yr\.(?:config\.)?(\w+Options)$/.exec(dottedNames(maker?.callee)[0] ?? "")?.[1] ?? "";
  const rows = generated.tables[title];
  const slips = { partial: true, subject: /cpu|[gn]pu|mem|resource/i, misplaced: { memory_limit: "write mem_limit" } };
  if (rows) checkSettings(given, { ...rows, ...DIALECT, ...slips, title, onUnknown }, recorder);
}

/** A maximum of 0 or -1 is none. */
const INSTANCES: Table = {
  ...DIALECT,
  open: true,
  fields: Object.fromEntries(
    [["min_instances", "max_instances"] as const, ["minInstances", "maxInstances"] as const].flatMap(
      ([min, max]): [string, Setting][] => [
        [min, { type: "integer", atMost: [max], crossed: "the two cannot both hold" }],
        [max, { type: "integer", also: [0, -1] }],
      ],
    ),
  ),
};

/** Checks the keywords and attributes that a program gives each options object, and returns whether any bounds its instances. */
function checkOptions({ file, calls, changes }: Program, recorder: Recorder): boolean {
  const given = new Map<Call, Entry[]>();
  for (const call of calls.filter((one) => one.file === file && isNamed(one.callee, /Options$/))) {
    checkNames(call.keywords, call, "refuses", recorder);
    if (isNamed(call.callee, /^(yr|YR)\b.*InvokeOptions$/)) given.set(call, [...call.keywords.entries]);
  }
  for (const change of changes) {
    const maker = makerOf(change.object);
    if (change.kind !== "member" || change.key.kind !== "scalar" || change.at.file !== file || !maker) continue;
    const entry = { name: String(change.key.value), key: change.key, value: change.value };
    checkNames(mappingOf(change.key, [entry], []), maker, "ignores", recorder);
    given
      .get(maker)
      ?.push(
        alwaysRunsWith(change, maker) ? entry : { ...entry, value: unknownAt(entry.value, "it is set in a branch") },
      );
  }
  for (const [call, entries] of given) checkSettings(mappingOf(call, entries, []), INSTANCES, recorder);
  return [...given.values()].flat().some(({ name }) => Object.hasOwn(INSTANCES.fields ?? {}, name));
}

/** What one instance needs of a worker's resources. A limit of 0 is the amount that it caps. */
function readInstance({ at, fields, custom, mayNotOccur }: Options, context: ReadContext): TaskNeeds {
  const host = { cpu: fields.get("cpu"), memory: fields.get("memory") };
  const reading = readDemand({ form: "options", at, ...host, custom, mayNotOccur }, context);
  const refusals = (["cpu", "memory"] as const).flatMap((kind) => {
    const [asked, limit] = [host[kind], fields.get(`${kind}Limit`)];
    if (!limit) return [];
    const name = asked?.name ?? kind;
    const rows = {
      [name]: { default: DEFAULT_SIZE },
      [limit.name]: { type: "number" as const, least: 0, also: [0], atLeast: [name] },
    };
    return checkSettings(
      mappingOf(limit.key, asked ? [asked, limit] : [limit], []),
      { ...DIALECT, fields: rows },
      mayNotOccur ? UNHEARD : context,
    );
  });
  return refusals.length > 0 ? { ...reading, unusable: "its limit is below what it asks for" } : reading;
}

function readUse(use: OptionsUse, findBundle: ReturnType<typeof makeBundleFinder>, context: ReadContext): Found[] {
  const { call } = use;
  return listForms(use).map((options) => {
    const instance = readInstance(options, context);
    if (call && isNamed(call.callee, /^yr\.(fcc\.)?create_function_group$/))
      return { at: call.callee, form: options.form, body: readFunctionGroup(call, options, instance, context) };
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
  const hasBounds = !isTestFile(program.file) && checkOptions(program, context);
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
  const isRead = hasBounds || found.length + skipped.size + program.failing.length > 0;
  return isRead ? { kind: program.language } : undefined;
}
