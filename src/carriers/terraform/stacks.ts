// A folder of Terraform as the resources that it makes, with its variables, its locals and its local modules.
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Parser } from "web-tree-sitter";
import { memoized } from "../../model/lists.js";
import { type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { mayBeCode } from "../../syntax/file-types.js";
import { loadParser } from "../../syntax/grammars.js";
import { convert, evaluateAttribute, evaluateBlock, listCopies, type Scope } from "../../syntax/hcl/evaluate.js";
import { decode, findOpening, isNull, makeList, makeRecord, spell } from "../../syntax/hcl/functions.js";
import { findAttribute, namesOf, parseHcl, partsOf, type Syntax } from "../../syntax/hcl/parse.js";
import { entriesOf, type Node, nodeAt, scalarOf, scalarValue, unknownAt, wordToNode } from "../../value/node.js";
import type { BuildContext } from "../stack.js";
import { isLocal, listTypes, OURS } from "./index.js";

/** One copy of a resource, or of a module from elsewhere, whose type is then its source. */
export interface Resource {
  readonly type: string;
  readonly address: string;
  /** Its key or its label. The key is unknown if it stands for any number of copies. */
  readonly name: Node;
  readonly values: Node;
  /** Of a plan: which values are only known when it is applied. */
  readonly pending?: Node;
}

/** A variable's value, where its caller or a `.tfvars` file gives one. */
type Inputs = (name: string, at: Span) => Node | undefined;
/** Lists the resources that one file of a folder makes. */
type Module = (file: SourceFile) => Resource[];
type Stacks = readonly { readonly variant?: SourceFile; readonly list: Module }[];

const MOST_STEPS = 1_000_000;
const MOST_VARIANTS = 50;
const AUTOMATIC = /^(terraform|[^/]*\.auto)\.tfvars(\.json)?$/;
const SWITCH = /\bdefault\s*=\s*false\b/;
const VARIANT = /^(?!.*(example|sample|template|backend|secret|tests\/)).*\.tfvars(\.json)?$/;

const FOLLOWED = /^(var|local|aws_launch_template)\./;
/** Arguments that are often long, and say nothing of sizes. */
const UNSIZED = /^(\w*(tags|addons|security_group\w*|policies|subnet_ids|access_entries)|depends_on|aws_auth_\w+)$/;
/** The first line of a block, as `terraform fmt` writes it. */
const BLOCK_START = /^(?:resource|module|variable|locals|data|output|provider|terraform)\b[^=\n]*\{/gm;

/** A block of a file, with the names by which others refer to it. Few are needed, so each is parsed when it is. */
interface Section {
  readonly at: Span;
  readonly names: readonly string[];
  readonly parse: () => Syntax | undefined;
}

function listNames(header: readonly string[], block: () => Syntax | undefined): string[] {
  if (header[0] === "locals") return partsOf(block(), "attribute").map((one) => `local.${namesOf(one).join()}`);
  return [
    header
      .join(".")
      .replace(/^resource\./, "")
      .replace(/^variable\./, "var."),
  ];
}

function splitSections(parser: Parser, file: SourceFile): Section[] {
  const starts = [...file.text.matchAll(BLOCK_START)];
  // A comment or a here-document may hold what looks like a block, and a block may be indented.
  const isPlain = !/(^|\s)\/\*|<<\w+\r?$|^\s+(resource|module|variable) "|^\s+locals \{/m.test(file.text);
  if (!isPlain)
    return partsOf(parseHcl(parser, file, false), "block").map((block) => {
      return { at: block, names: listNames(namesOf(block), () => block), parse: () => block };
    });
  return starts.map(({ 0: header, index }, place) => {
    const at = spanOf(file, index, starts[place + 1]?.index ?? file.text.length);
    const parse = memoized<void, Syntax | undefined>(() => partsOf(parseHcl(parser, file, false, at), "block")[0]);
    return { at, names: listNames(header.match(/[\w-]+/g) ?? [], parse), parse };
  });
}

const rank = ({ path }: SourceFile): number => Number(basename(path).includes(".auto."));
const wholeText = (file: SourceFile): Node => wordToNode(madeWord(file.text, spanOf(file, 0, file.text.length)));
export const holdsOurs = (file: SourceFile): boolean => listTypes(file.text).some((type) => OURS.test(type));
export const isInModules = ({ projectPath }: SourceFile): boolean => /(^|\/)_?modules?\//.test(projectPath);

function loadIn(folder: string, pattern: RegExp, context: BuildContext, depth = 1): SourceFile[] {
  return context.list(folder, depth).flatMap((name) => (pattern.test(name) && context.load(join(folder, name))) || []);
}

const filesIn = (folder: string, context: BuildContext): SourceFile[] => loadIn(folder, /\.(tf|tofu)$/, context);

/** The files of the local modules that a file calls, at any depth. */
export function listCalled(file: SourceFile, context: BuildContext): SourceFile[] {
  const found = new Set([file]);
  for (const caller of found)
    for (const source of listTypes(caller.text).filter(isLocal))
      for (const one of filesIn(resolve(dirname(caller.absolutePath), source), context)) found.add(one);
  return [...found].filter(({ absolutePath }) => dirname(absolutePath) !== dirname(file.absolutePath));
}

/** Returns a function that gives a folder as a stack, once for each file of variables that a command may name. */
export async function createStackReader(context: BuildContext): Promise<(folder: string) => Stacks> {
  const parser = await loadParser("hcl");
  const leadsToOurs = memoized((file: SourceFile) => [file, ...listCalled(file, context)].some(holdsOurs));
  const listSections = memoized((file: SourceFile) => splitSections(parser, file));
  const indexBlocks = memoized((folder: string) => {
    const sections = filesIn(folder, context).flatMap(listSections);
    return new Map(sections.flatMap((section) => section.names.map((name) => [name, section])));
  });

  function createModule(folder: string, inputs: Inputs, root: string, path: string, budget: Scope["budget"]): Module {
    function workOut([kind, name = ""]: string[], block: Syntax): Node | undefined {
      if (kind === "local") return evaluateAttribute(block, name, scope);
      // The id of a launch template stands for the template.
      if (kind === "aws_launch_template" && listCopies(block, scope)[0]?.scope === scope)
        return { ...makeRecord(block, { id: evaluateBlock(block, scope) }), open: unknownAt(block, "AWS sets it") };
      const given = kind === "var" ? inputs(name, block) : unknownAt(block, `${kind}.${name} is not followed`);
      const isKept = given && !(isNull(given) && scalarValue(evaluateAttribute(block, "nullable", scope)) === false);
      const value = isKept ? given : evaluateAttribute(block, "default", scope);
      return value && convert(value, findAttribute(block, "type"), scope);
    }

    const known = new Map<string, Node | undefined>();
    function refer(name: string, at: Span): Node {
      if (name.startsWith("path.")) return scalarOf(at, name === "path.module" ? folder : root);
      // Of other resources, only a launch template is followed.
      const section = known.has(name) ? undefined : indexBlocks(folder).get(name);
      if (section && !FOLLOWED.test(name)) return unknownAt(section.at, `${name} is not followed`);
      const block = section?.parse();
      // A name that depends on itself finds no value.
      if (block) known.set(name, undefined).set(name, workOut(name.split("."), block));
      return known.get(name) ?? unknownAt(at, `${name} is only known when Terraform runs`);
    }

    function read(name: string, [where, second]: readonly Node[], at: Span): Node | undefined {
      if (!/^(file|templatefile|fileset)$/.test(name) || where?.kind !== "scalar") return undefined;
      const target = resolve(root, String(where.value));
      if (name === "fileset") {
        const pattern = second && spell(second).value;
        const found = pattern ? context.list(target, 6).filter((one) => picomatch.isMatch(one, pattern)) : [];
        const names = found.map((one) => scalarOf(at, one));
        return names.length > 0 ? makeList(at, names) : undefined;
      }
      const file = context.load(target);
      if (!file?.utf8) return unknownAt(at, `${basename(target)} was not found`);
      if (name === "file" || !/[$%]\{/.test(file.text)) return wholeText(file);
      const names = new Map(entriesOf(second).map((entry) => [entry.name, entry.value]));
      return evaluateAttribute(parseHcl(parser, file, true), "", { ...scope, names, read: () => undefined });
    }

    const scope: Scope = { names: new Map(), refer, read, budget };

    function listResources(block: Syntax): Resource[] {
      const [kind, label = "", name = label] = namesOf(block);
      const type = kind === "module" ? String(scalarValue(evaluateAttribute(block, "source", scope))) : label;
      if (!(kind === "module" || kind === "resource") || !(isLocal(type) || OURS.test(type))) return [];
      const at = partsOf(block, "string_lit").at(-1) ?? block;
      const files =
        isLocal(type) && budget.steps > 0 && path.length < 500 ? filesIn(resolve(folder, type), context) : [];
      const sized = {
        ...block,
        parts: block.parts.filter((part) => part.type !== "attribute" || !UNSIZED.test(namesOf(part).join())),
      };
      return listCopies(block, scope).flatMap(({ key, scope: inner }) => {
        const address = `${path}${kind === "module" ? kind : type}.${name}${key ? `[${spell(key).value ?? "*"}]` : ""}`;
        const own = findOpening(key) ?? (typeof scalarValue(key) === "string" ? key : undefined) ?? scalarOf(at, name);
        budget.steps -= 100;
        if (files.length === 0) return { type, address, name: own, values: evaluateBlock(sized, inner) };
        const given: Inputs = (input) => evaluateAttribute(block, input, inner);
        return files.flatMap(createModule(resolve(folder, type), given, root, `${address}.`, budget));
      });
    }

    return (file) => {
      if (!leadsToOurs(file)) return [];
      const sections = listSections(file).filter(({ at }) =>
        listTypes(textOf(at)).some((type) => isLocal(type) || OURS.test(type)),
      );
      const blocks = sections.flatMap((section) => section.parse() ?? []);
      if (blocks.length > 0 && blocks.length === sections.length) return blocks.flatMap(listResources);
      const [name, values] = [scalarOf(spanOf(file, 0), file.path), unknownAt(spanOf(file, 0), "it does not parse")];
      return listTypes(file.text).flatMap((type) =>
        isLocal(type) || OURS.test(type) ? { type, address: path + file.path, name, values } : [],
      );
    };
  }

  const readValues = memoized((file: SourceFile): Node => {
    const refer = (_: string, at: Span): Node => unknownAt(at, `${file.path} does not parse`);
    const [block, budget] = [parseHcl(parser, file, false), { steps: MOST_STEPS, depth: 0 }];
    if (file.path.endsWith(".json")) return decode(wholeText(file));
    return block
      ? evaluateBlock(block, { names: new Map(), refer, read: () => undefined, budget })
      : refer("", spanOf(file, 0));
  });
  /** Whether a script or a pipeline of the project sets a variable. */
  const isOverridden = memoized((name: string) =>
    [...context.search("TF_VAR_"), ...context.search(" -var")].some(
      ({ path, text }) => mayBeCode(basename(path)) && new RegExp(`(TF_VAR_| -var[ =]["']?)${name}\\b`).test(text),
    ),
  );

  return memoized((folder: string): Stacks => {
    const automatic = loadIn(folder, AUTOMATIC, context).sort((a, b) => rank(a) - rank(b));
    const isOwn = ({ absolutePath: path }: SourceFile): boolean =>
      dirname(path) === folder ? !AUTOMATIC.test(basename(path)) : filesIn(dirname(path), context).length === 0;
    const places = [".", "../envs", "../environments", "../vars", "../tfvars"].map((place) => join(folder, place));
    const variants = places.flatMap((place) => loadIn(place, VARIANT, context, 3)).filter(isOwn);
    const examples = loadIn(folder, /^(?=.*tfvars).*(example|sample|template)/, context).map(readValues);
    const variables = [...indexBlocks(folder)].filter(([name]) => name.startsWith("var."));
    const required = variables.flatMap(([name, { at }]) => (/\bdefault\s*=/.test(textOf(at)) ? [] : name));
    const isCalled = filesIn(folder, context).some(isInModules) || context.list(folder, 1).includes("terragrunt.hcl");
    const isClosed = !isCalled && variants.length <= MOST_VARIANTS;
    return (isClosed && variants.length > 0 ? variants : [undefined]).map((variant) => {
      const layers = [...automatic, ...(variant ? [variant] : [])].map(readValues);
      const lookUp = (name: string): Node | undefined =>
        layers.map((values) => nodeAt(values, name) ?? findOpening(values)).findLast(Boolean);
      // An example, or a variable with no value, tells of a file outside the project, which may also turn switches on.
      const isPartial = required.some((name) => !lookUp(name.slice("var.".length)));
      const inputs: Inputs = (name, at) => {
        const isOutside = examples.some((one) => nodeAt(one, name)) || (isPartial && SWITCH.test(textOf(at)));
        const isKnown = isClosed && (lookUp(name) ?? !(isOutside || isOverridden(name)));
        return isKnown ? lookUp(name) : unknownAt(at, `var.${name} is given from outside`);
      };
      return { variant, list: createModule(folder, inputs, folder, "", { steps: MOST_STEPS, depth: 0 }) };
    });
  });
}
