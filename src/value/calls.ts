// Where a program's calls stand, and which of them are worth reading: the evaluator reaches one place many times, and
// follows functions into modules which are also read on their own.
import { lineOf, type SourceFile, type Span, spanOf, stem } from "../model/source.js";
import type { Call, Node } from "./node.js";
import { isNamed, makerOf } from "./program.js";

/** A value and all that is inside it. A part that is repeated comes once. */
export function partsIn(node: Node): Node[] {
  const parts = new Set([node]);
  for (const part of parts) {
    if ("open" in part && part.open) parts.add(part.open);
    if (part.kind === "mapping") for (const { value } of part.entries) parts.add(value);
    else if (part.kind === "sequence") for (const item of part.items) parts.add(item);
    else if (part.kind === "unknown") for (const choice of part.choices ?? []) parts.add(choice);
  }
  return [...parts];
}

/** Where to point at a call: at the last name before its brackets. */
export function calleeSpan(call: Call): Span {
  const { callee } = call;
  const nameAt = callee.origin?.kind === "member" ? callee.origin.nameAt : undefined;
  const isHere = nameAt?.file === callee.file && nameAt.end === callee.end;
  return isHere ? nameAt : spanOf(callee.file, callee.start, callee.end);
}

/** Whether what is called has no name in the program: it is a parameter, an item of something, or from `getattr`. */
export function isComputedCallee({ callee }: Call): boolean {
  return !callee.origin || callee.origin.kind === "parameter" || isNamed(makerOf(callee)?.callee, /^getattr$/);
}

/** Whether a file makes a call, or gives it some of its arguments. */
export function comesFrom(call: Call, file: SourceFile): boolean {
  const isWritten = (part: Node): boolean =>
    part.file === file || (part.kind === "mapping" && part.entries.some(({ key }) => key.file === file));
  return call.file === file || [call.callee, call.args, call.keywords].flatMap(partsIn).some(isWritten);
}

function describePart(part: Node): string {
  const place = makerOf(part) ?? part;
  const content =
    part.kind === "scalar" ? part.value : part.kind === "mapping" ? part.entries.map(({ name }) => name) : part.kind;
  return JSON.stringify([place.file.path, place.start, content, part.kind === "sequence" && part.items.length]);
}

/** Equal for two times that one place is reached with the same values. */
export function repeatKey(at: Span, ...values: readonly (Node | undefined)[]): string {
  const parts = values.flatMap((value) => (value ? partsIn(value).map(describePart) : "-"));
  return [at.file.path, at.start, at.end, ...parts].join();
}

export function callKey(call: Call): string {
  return repeatKey(call, call.args, call.keywords);
}

/** Some calls, without those that repeat an earlier one. */
export function distinctCalls(calls: readonly Call[]): Call[] {
  return [...new Map(calls.map((call) => [callKey(call), call])).values()];
}

/** Names for the pools that a program starts: the file's own if it has one, and else with a line and a count too. */
export function nameByPlace(file: SourceFile, places: readonly Span[]): string[] {
  const counts = new Map<string, number>();
  return places.map((at) => {
    const name = places.length > 1 ? `${stem(at.file)}:${lineOf(at)}` : stem(file);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count > 1 ? `${name}#${count}` : name;
  });
}
