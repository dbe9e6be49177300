// A folder of Terraform as the resources that it makes, with its variables, its locals and its local modules. They go
// to the readers of manifests, of charts' values and of plain trees.
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Parser } from "web-tree-sitter";
import { memoized } from "../../model/lists.js";
import { type Layering, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { embeddedFile, joinWords, madeWord, replaceIn, UNKNOWN } from "../../model/word.js";
import { mayBeCode } from "../../syntax/file-types.js";
import { loadParser } from "../../syntax/grammars.js";
import { convert, evaluateAttribute, evaluateBlock, listCopies, type Scope } from "../../syntax/hcl/evaluate.js";
import {
  decode,
  encode,
  findOpening,
  isNull,
  isTrue,
  listPairs,
  makeList,
  makeObject,
  makeRecord,
  spell,
} from "../../syntax/hcl/functions.js";
import { findAttribute, namesOf, parseHcl, partsOf, type Syntax } from "../../syntax/hcl/parse.js";
import { parseJson } from "../../syntax/json.js";
import {
  entriesOf,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
  wordToNode,
} from "../../value/node.js";
import { buildRelease } from "../helm/build.js";
import { parseAssignments } from "../helm/command.js";
import { type Build, type BuildContext, parseLayer, type Stack, stackOf } from "../stack.js";
import { render } from "../templates/render.js";
import { HOLE } from "../templates/unknowns.js";
import { isLocal, listTypes, OURS } from "./index.js";

/** One copy of a resource, or of a module from elsewhere, whose type is then its source. */
interface Resource {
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
const holdsOurs = (file: SourceFile): boolean => listTypes(file.text).some((type) => OURS.test(type));
const isInModules = ({ projectPath }: SourceFile): boolean => /(^|\/)_?modules?\//.test(projectPath);

function loadIn(folder: string, pattern: RegExp, context: BuildContext, depth = 1): SourceFile[] {
  return context.list(folder, depth).flatMap((name) => (pattern.test(name) && context.load(join(folder, name))) || []);
}

const filesIn = (folder: string, context: BuildContext): SourceFile[] => loadIn(folder, /\.(tf|tofu)$/, context);

/** The files of the local modules that a file calls, at any depth. */
function listCalled(file: SourceFile, context: BuildContext): SourceFile[] {
  const found = new Set([file]);
  for (const caller of found)
    for (const source of listTypes(caller.text).filter(isLocal))
      for (const one of filesIn(resolve(dirname(caller.absolutePath), source), context)) found.add(one);
  return [...found].filter(({ absolutePath }) => dirname(absolutePath) !== dirname(file.absolutePath));
}

/** Returns a function that gives a folder as a stack, once for each file of variables that a command may name. */
async function createStackReader(context: BuildContext): Promise<(folder: string) => Stacks> {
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

const UNKNOWN_BLOCK =
  /(?<=\b(resources|limits|requests|spec|executor|driver|workers?|head|template|containers|env|\w+(Conf|Specs?|Groups)|nodeSelector|tolerations|affinity|requirements|taints|labels)"?: +)\ufffc(?=\s*$)/gm;
const NO_PARTS = { layers: [], replaces: [], duplicates: [], paths: [] };

/** A value as a file: the very file, if it is one as it stands. What is unknown in it is as in any other template. */
function toFile(value: Node): SourceFile {
  const word = value.kind === "mapping" ? encode(value) : spell(value);
  if (word.text === word.at.file.text && !word.at.file.origin) return word.at.file;
  const masked = word.value === undefined ? render(embeddedFile(word), "manifest", [])?.text : undefined;
  return embeddedFile(masked ? replaceIn(masked, UNKNOWN_BLOCK, () => HOLE) : word);
}

/** Undefined for a manifest that does not parse, or whose kind cannot be read. */
function buildManifest({ values }: Resource, place: Layering): Stack | undefined {
  const file = toFile(nodeAt(values, "manifest") ?? nodeAt(values, "yaml_body") ?? values);
  const { documents, duplicates, fault } = parseLayer(file);
  if (fault ?? documents.some((one) => !/^\w+$/.test(stringAt(one, "kind") ?? ""))) return undefined;
  const [layering, layers] = [{ ...place, isComputed: file.origin !== undefined }, [file]];
  return stackOf({ kind: "manifest", layering, documents, duplicates, layers, replaces: layers, paths: [] }, file);
}

function readSet(set: Node): ReturnType<typeof parseAssignments> {
  const [key, value] = [nodeAt(set, "name") ?? set, nodeAt(set, "value") ?? scalarOf(set, "null")];
  const word = joinWords([spell(key), value.kind === "scalar" ? spell(value) : madeWord(UNKNOWN, value)], "=", set);
  return parseAssignments(stringAt(set, "type") === "string" ? "--set-string" : "--set", word);
}

function buildValues({ values, name, address }: Resource, layering: Layering, context: BuildContext): readonly Stack[] {
  const lists = ["values", "set", "set_sensitive", "set_list"].map((key) => nodeAt(values, key));
  const [files, sets] = [itemsOf(lists[0]).map(toFile), lists.slice(1).flatMap(itemsOf).map(readSet)];
  const isOpen = files.some(({ text }) => /^\ufffc/m.test(text)) || sets.includes(undefined) || lists.some(findOpening);
  const chart = stringAt(values, "chart") ?? UNKNOWN;
  const defaults = context.load(resolve(dirname(layering.by.absolutePath), chart, "values.yaml"));
  const doubt = isOpen ? `${address} in ${layering.by.path} is given values that cannot be read` : undefined;
  const assignments = sets.flatMap((one) => one ?? []);
  const release = { at: name, chart, defaults, files, assignments, names: [], doubt, layering };
  return buildRelease(release, context)?.stacks ?? [];
}

const isEmptyList = (node: Node): boolean => node.kind === "sequence" && node.items.length === 0 && !node.open;

/** A block that stands alone is no list, and what is null or empty is not there. A plan says what is `pending`. */
function simplify(node: Node, pending?: Node): Node {
  if (isTrue(pending)) return unknownAt(node, "it is only known when the plan is applied");
  if (node.kind === "scalar" || node.kind === "unknown") return { ...node, word: undefined };
  if (node.kind === "sequence") {
    const items = node.items.map((item, index) => simplify(item, itemsOf(pending)[index]));
    const only = items.length === 1 && !node.open ? items[0] : undefined;
    return only?.kind === "mapping" ? only : makeList(node, items, node.open);
  }
  const all = [...(pending ? listPairs(pending).filter(([, flag]) => isTrue(flag)) : []), ...listPairs(node)];
  const pairs = all.map(([key, value]) => [key, simplify(value, nodeAt(pending, spell(key).text))] as const);
  const kept = pairs.filter(([, value]) => !isNull(value) && scalarValue(value) !== "" && !isEmptyList(value));
  return makeObject(node, kept, node.open);
}

function buildStacks(resources: readonly Resource[], by: SourceFile, home: SourceFile, context: BuildContext): Stack[] {
  const place = { home, by, hints: [home.projectPath, by.projectPath], isComputed: true };
  const layeringFor = (address: string): Layering => ({ ...place, id: JSON.stringify([place.hints, address]) });
  const documents: Node[] = [];
  const stacks = resources.flatMap((resource) => {
    const { type, address, name, values, pending } = resource;
    const isManifest = /^kube\w+_manifest$/.test(type);
    const manifest = isManifest ? buildManifest(resource, layeringFor(address)) : undefined;
    if (manifest) return context.isWanted(manifest.file, "manifest") ? manifest : [];
    // A manifest that cannot be read leaves a gap, if anything about it speaks of nodes.
    const words = address + textOf(values).replace(/depends_on\s*=[^\]]*/, "");
    if (isManifest && !/karpenter|node(?!.?class)|pool|provisioner/i.test(words)) return [];
    documents.push(makeRecord(name, { terraform: scalarOf(name, type), name, values: simplify(values, pending) }));
    return type === "helm_release" ? buildValues(resource, layeringFor(address), context) : [];
  });
  const keys = documents.map((document) => `terraform: ${stringAt(document, "terraform")}`).join("\n");
  const tree = stackOf({ kind: "tree", layering: layeringFor(""), documents, ...NO_PARTS }, by, keys);
  return documents.length > 0 ? [tree, ...stacks] : stacks;
}

/** The resources that `terraform show -json` prints, of a state or of a plan. */
function listPrinted(file: SourceFile): Resource[] {
  const [{ root }, at] = [parseJson(file), spanOf(file, 0)];
  if (!root)
    return [{ type: "", address: "", name: scalarOf(at, file.path), values: unknownAt(at, "it does not parse") }];
  const inModule = (module: Node | undefined): Node[] =>
    itemsOf(nodeAt(module, "resources")).concat(itemsOf(nodeAt(module, "child_modules")).flatMap(inModule));
  const all = [...itemsOf(nodeAt(root, "resource_changes")), ...inModule(nodeAt(root, "values", "root_module"))];
  return all.flatMap((one) => {
    const [type = "", address = "", mode] = ["type", "address", "mode"].map((key) => stringAt(one, key));
    const values = nodeAt(one, "values") ?? nodeAt(one, "change", "after");
    const [name = one, pending] = [nodeAt(one, "name"), nodeAt(one, "change", "after_unknown")];
    return OURS.test(type) && mode !== "data" && values?.kind === "mapping"
      ? { type, address, name, values, pending }
      : [];
  });
}

const readers = new WeakMap<object, ReturnType<typeof createStackReader>>();

/** What one file makes. The files of a `run` share what has been worked out of their folders. */
export async function buildTerraform(
  by: SourceFile,
  isPrinted: boolean,
  context: BuildContext,
  run: object,
): Promise<Build> {
  if (isPrinted) return { by, stacks: buildStacks(listPrinted(by), by, by, context), parts: [], terraform: "state" };
  const parts = listCalled(by, context);
  const isOurs = [by, ...parts].some(holdsOurs);
  if (isOurs && !readers.has(run)) readers.set(run, createStackReader(context));
  const roots = isOurs ? (await readers.get(run))?.(dirname(by.absolutePath)) : [];
  const stacks = roots?.flatMap(({ list, variant = by }) => buildStacks(list(by), by, variant, context)) ?? [];
  return { by, stacks, parts, terraform: isInModules(by) ? "module" : "stack" };
}
