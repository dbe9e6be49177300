// Launches in Python programs.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { SKIPPED } from "../model/fact.js";
import { unknownWord, type Word } from "../model/word.js";
import { quote } from "../model/wording.js";
import { type Call, scalarValue } from "../value/node.js";
import { alwaysRunsWith, dottedNames, isNamed, type Program, toWord } from "../value/program.js";

import { layerSettings, reportSlips, treeLayer } from "./settings.js";
import { visibleDevices } from "./sites.js";
import { LAUNCHERS } from "./table.js";
import { LAUNCH, SIZE_KEYWORD } from "./topics.js";

/** What a program sets a variable of its environment to. It is unknown unless one statement does so, before the call. */
function variableAt(call: Call, name: string, { changes, file }: Program): Word | undefined {
  const [change, another] = changes.flatMap((one) =>
    one.kind === "item" && isNamed(one.object, /^os\.environ$/) && scalarValue(one.key) === name ? one : [],
  );
  if (change && !another && change.at.start < call.start && alwaysRunsWith(change, call)) return toWord(change.value);
  return change || new RegExp(`["']${name}["']`).test(file.text) ? unknownWord(call) : undefined;
}

/** A library on top of an engine, as RayDP or Flower is, asks for resources in words of its own. */
function listIfSized({ callee, keywords }: Call, context: ReadContext): boolean {
  const [name = "", size] = [dottedNames(callee)[0], keywords.entries.find((one) => SIZE_KEYWORD.test(`${one.name}=`))];
  const root = /^(\w+)\./.exec(name)?.[1];
  if (!size || !root || scalarValue(size.value) === null || context.vocabulary.isEngineWord("packages", root))
    return false;
  const reason = `${quote(size.name)} looks like a size of workers, and ${quote(name)} is no known launcher`;
  context.record(SKIPPED, { at: size.key, reason });
  return true;
}

export function readUnreadable(): Outcome {
  return undefined;
}

export function read(program: Program, context: ReadContext): Outcome {
  const found = program.calls.flatMap((call) => {
    const row = LAUNCHERS.find((one) => one.call && isNamed(call.callee, one.call.names));
    return row && call.file.path === program.file.path ? { call, row } : [];
  });
  const places = new Set<number>();
  for (const { call, row } of found) {
    if (places.has(call.start)) continue;
    places.add(call.start);
    const { keywords, callee } = call;
    const settings = layerSettings([treeLayer(keywords, row.call?.prefix)], callee, keywords.open?.why);
    const demand = row.demand?.(settings);
    const stated = keywords.entries.map(({ name, key, value }) => ({ name, nameAt: key, value }));
    reportSlips(stated, settings, row.title, context);
    const visible = visibleDevices((name) => variableAt(call, name, program));
    // An engine inside a Ray task or actor has the devices that Ray gives to that.
    const isInRay =
      program.imports.some((name) => /^ray\b/.test(name)) &&
      /remote|deployment|map_batches|\bTorchTrainer|\btune\b/.test(program.file.text);
    const site = isInRay ? { sent: { link: { kind: "outside", at: callee, reason: IN_RAY } as const } } : { visible };
    const alone = found.length === 1 && call.conditions.every(({ kind }) => kind === "branch");
    if (demand) context.record(LAUNCH, { ...demand, title: row.title, at: callee, site: { ...site, alone } });
  }
  const sized = program.calls.filter((call) => call.file === program.file && listIfSized(call, context));
  return found.length + sized.length > 0 ? { kind: "python", partly: true } : undefined;
}

const IN_RAY = "it may run inside a Ray task or actor, which decides its devices";
