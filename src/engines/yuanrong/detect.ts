import { subcommandPattern } from "../../carriers/hidden-commands.js";
import type { Source } from "../../carriers/input.js";
import type { RequestEntry } from "../../formats/request/dialect.js";
import { isTestFile } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { holds } from "../../syntax/clues.js";
import { CPP_EXTENSIONS, JVM_EXTENSIONS } from "../../syntax/file-types.js";
import { entriesOf, type Node, nodeAt } from "../../value/node.js";

export const ENGINE = "yuanrong";

export const CUSTOM_KEYS = ["custom_resources", "customResources"];
const OWN_KEYS = ["cpu", "memory", ...CUSTOM_KEYS, "bundles"];
export const REQUEST_KEYS = [...OWN_KEYS, "resources"];

function hasTriplet(node: Node | undefined): boolean {
  return entriesOf(node).some(({ name }) => looksLikeTriplet(name));
}

export function isOwnRequest({ node }: RequestEntry): boolean {
  return (
    node.entries.some(({ name }) => OWN_KEYS.includes(name)) ||
    hasTriplet(node) ||
    hasTriplet(nodeAt(node, "resources"))
  );
}

export function mayBeConfig({ file }: Source): boolean {
  return /(cpu|memory)[_-]?num|function_(agent|proxy)/i.test(file.text);
}

export function mayBeServices({ file: { text } }: Source): boolean {
  return holds(text, "functions") && /^(?: *- +| {2})["']?service["']? *:/m.test(text);
}

export const START = subcommandPattern("yr", "start");

export function mayStartNode({ file: { text } }: Source): boolean {
  return text.includes("yr") && /\byr(?![\w./-])/.test(text) && START.test(text);
}

const either = (patterns: readonly RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** Code that sets a size, a resource or an affinity. Reading one is none of these. */
const SETS_OPTION = either([
  /[.>](set)?([cC]pu|[mM]em(ory)?|[mM](in|ax)_?[iI]nstances)(_limit|Limit)?\s*([-+*/]?=(?!=)|\([^)])/,
  /[.>](get|set|add)?[cC]ustom_?[rR]esources?\b(\(\))?\s*(\|?=(?!=)|\[|\([^)]|\.(put|insert|(try_)?emplace|update|setdefault))/,
  /[.>]resource_group_options|[.>]([aA]dd|set)(Schedule|Resource|Instance)?Affinit|[.>]schedule_?[aA]ffinit/,
]);

/** Code that makes options with values, sets them, or invokes with them. Naming their class as a type is none of these. */
export const PROGRAM_WORDS = either([
  /(Invoke|FunctionGroup|ResourceGroup)Options(\(|[\s\w=]{0,80}\{\s*[\w.])|create_(resource|function)_group/,
  /[.>](get)?[cC]ustom_?[rR]esources\b|[.>][oO]ptions\([^)]/,
  SETS_OPTION,
]);
const PYTHON_REQUEST = /(Invoke|FunctionGroup)Options( as |\()|(?<!def )create_resource_group(\(| as )|\.options\([^)]/;
/** In Java and C++, whose compilers catch a misspelt field. An initialiser starts with the CPU or with a field's name. */
const NATIVE_REQUEST = either([/InvokeOptions(\s+\w+\s*=?)?\s*[({]\s*(\d|\.[cm]|\w+\s*,)/, SETS_OPTION]);
/** A call that is given options, which may have come as a parameter. */
const NATIVE_INVOCATION = /[)\w]\s*\.[oO]ptions\(\s*[\w*]/;

export function mayInvoke({ file, format }: Source): boolean {
  const { text } = file;
  if (!JVM_EXTENSIONS.includes(format) && !CPP_EXTENSIONS.includes(format)) {
    const maySet = (): boolean => /InvokeOptions|custom_resources/.test(text) && SETS_OPTION.test(text);
    return /\byr\b/.test(text) && (PYTHON_REQUEST.test(text) || maySet());
  }
  if (!text.includes("InvokeOptions")) return /\.customResources\s*[[.][^;]{0,40}"/.test(text);
  // A unit test that invokes nothing with its options only looks at them.
  if (!NATIVE_INVOCATION.test(text)) return !isTestFile(file) && NATIVE_REQUEST.test(text);
  return NATIVE_REQUEST.test(text) || /[(,][\w\s:]{0,40}InvokeOptions[\s&*]+\w+\s*[,)]/.test(text);
}
