// Hands the resources that Terraform makes to the readers of manifests, of charts' values and of plain trees.
import { dirname, resolve } from "node:path";
import { type Layering, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { embeddedFile, joinWords, madeWord, replaceIn, UNKNOWN } from "../../model/word.js";
import {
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
import { parseJson } from "../../syntax/json.js";
import { itemsOf, type Node, nodeAt, scalarOf, scalarValue, stringAt, unknownAt } from "../../value/node.js";
import { buildRelease } from "../helm/build.js";
import { parseAssignments } from "../helm/command.js";
import { type Build, type BuildContext, parseLayer, type Stack, stackOf } from "../stack.js";
import { render } from "../templates/render.js";
import { HOLE } from "../templates/unknowns.js";
import { OURS } from "./index.js";
import { type Resource, holdsOurs, isInModules, listCalled, createStackReader } from "./stacks.js";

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
