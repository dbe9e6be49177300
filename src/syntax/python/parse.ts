import { gather } from "../../model/lists.js";
import { lineOf, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { NESTED_PAST_STACK } from "../faults.js";
import { attributesSetBy, namesBoundBy } from "./bound.js";
import { indexChanges } from "./changes.js";
import { enter, type ModuleBuilder } from "./expressions.js";
import { withoutExpectedFailures } from "./failures.js";
import { readImport } from "./imports.js";
import type { Attribute, Expression, Module, Name, ParsedModule, Project } from "./module.js";
import { resolve } from "./names.js";
import { matchAt, outline, type Statement, withMembers } from "./outline.js";
import { Scopes } from "./scopes.js";
import { type Needed, select } from "./select.js";
import { readStatements } from "./statements.js";
import { parseRange } from "./tree.js";

export interface PythonOptions {
  /** Only the statements that bear on this are read. Without it, all are. */
  readonly needed?: Needed;
  /** To parse in place of the file's text, and as long: a notebook's code without its magics. */
  readonly code?: string;
  /** Without it, imported constants and environment variables are unknown. */
  readonly project?: Project;
}

const IMPORT = /(?:try:[ \t]*)?(?=(?:import|from)[ \t])/y;
const SHARING = /(?:global|nonlocal)[ \t]([\w \t,]+)/y;

/** Takes from a statement that is not parsed what concerns other statements. */
function skim(builder: ModuleBuilder, code: string, statement: Statement, isClassRead: boolean): void {
  const { scopes, block } = builder;
  if (statement.defines) scopes.store(statement.defines, statement.end, block, { kind: "definition" });
  for (const { name } of isClassRead ? attributesSetBy(code, statement) : []) scopes.store(name, statement.end, block);
  for (const { start, end } of statement.lines) {
    if (!"fgint".includes(code.charAt(start))) continue;
    for (const name of matchAt(SHARING, code, start)?.[1]?.match(/\w+/g) ?? []) scopes.share(name);
    const before = matchAt(IMPORT, code, start)?.[0];
    // Its names stay in a scope of their own.
    if (before !== undefined)
      readImport(enter(builder, "function", start, end), code, { start: start + before.length, end });
  }
}

function moduleOf(builder: ModuleBuilder, unparsed: readonly Span[], project: Project | undefined): Module {
  const { file, block, scopes, imports, calls, constants, assignments } = builder;
  scopes.bind();
  const references = new Map<Expression, (Name | Attribute)[]>();
  for (const use of scopes.uses) {
    const origin = resolve(use);
    if (origin === use) continue;
    if (!references.get(origin)?.push(use)) references.set(origin, [use]);
  }
  const parts = withoutExpectedFailures({ calls, constants, assignments, references }, builder.guarded);
  const fails = ({ start }: Span): boolean => parts.failing.some((span) => span.start <= start && start < span.end);
  const decorators = builder.decorators.filter((one) => !fails(one));
  const module = { ...parts, decorators, imports, unparsed, project, escaped: scopes.escaped };
  const globalAt = (name: string, offset: number): Name => {
    const use: Name = { kind: "name", name, block, ...spanOf(file, offset) };
    return { ...use, binding: scopes.bindingOf(use) };
  };
  return { ...module, ...indexChanges(module), globalAt };
}

/** A Python file's calls and values. In a notebook, a statement that does not parse loses only itself. */
export function parsePython(file: SourceFile, { needed, code = file.text, project }: PythonOptions = {}): ParsedModule {
  const skip = (reason: string): ParsedModule => ({ skipped: `Python that cannot be followed: ${reason}` });
  if (isTooLong(code)) return skip(TOO_LONG);
  const block = { ...spanOf(file, 0, code.length), kind: "module", parent: undefined } as const;
  const scopes = new Scopes(file.cells !== undefined);
  const builder: ModuleBuilder = {
    file,
    block,
    scopes,
    imports: [],
    calls: [],
    decorators: [],
    constants: [],
    assignments: [],
    guarded: [],
  };
  const unparsed: Span[] = [];
  try {
    const whole = (file.cells ?? [block]).flatMap((range) => outline(code, range));
    const statements = needed ? gather(whole, (statement) => withMembers(code, statement)) : whole;
    const chosen = needed ? select(code, statements, needed) : undefined;
    const inside = new Map<Statement["owner"], ModuleBuilder>([[undefined, builder]]);
    const readClasses = new Set(Array.from(chosen?.keys() ?? [], ({ owner }) => owner));
    for (const statement of statements) {
      const { owner, lines, start, end } = statement;
      if (owner && !inside.has(owner)) inside.set(owner, enter(builder, "class", owner.start, owner.end, owner.name));
      const here = inside.get(owner) ?? builder;
      if (chosen?.has(statement) === false || lines.length === 0) {
        skim(here, code, statement, owner !== undefined && readClasses.has(owner));
        continue;
      }
      if (lines.length === 1 && readImport(here, code, statement)) continue;
      const slice = chosen?.get(statement);
      if (slice) skim(here, code, { start, end, lines: slice.idle(), defines: undefined }, owner !== undefined);
      const nodes = parseRange(code, statement, slice?.gaps());
      if (typeof nodes !== "number") readStatements(here, nodes);
      else if (!file.cells) return skip(`line ${lineOf(spanOf(file, nodes))} does not read as Python 3`);
      else {
        for (const name of namesBoundBy(code, statement)) scopes.store(name, end, here.block);
        unparsed.push(spanOf(file, start, end));
      }
    }
    return moduleOf(builder, unparsed, project);
  } catch (error) {
    if (error instanceof RangeError) return skip(NESTED_PAST_STACK);
    throw error;
  }
}
