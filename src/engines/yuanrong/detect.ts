import { subcommandPattern } from "../../carriers/hidden-commands.js";
import type { Source } from "../../carriers/input.js";
import type { RequestEntry } from "../../formats/request/dialect.js";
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
  return holds(text, "functions") && /^(?: {0,4}- +| {2})["']?service["']? *:/m.test(text);
}

export const START = subcommandPattern("yr", "start");

export function mayStartNode({ file: { text } }: Source): boolean {
  return text.includes("yr") && /\byr(?![\w./-])/.test(text) && START.test(text);
}

/** Code that makes options with values, sets them, or invokes with them. Naming their class as a type is none of these. */
export const PROGRAM_WORDS = new RegExp(
  [
    /(Invoke|FunctionGroup|ResourceGroup)Options(\(|[\s\w=]{0,80}\{\s*[\w.])|create_(resource|function)_group/,
    /[.>](set)?([cC]pu|[mM]em(ory)?)(_limit|Limit)?\s*([-+*/]?=(?!=)|\([^)])/,
    /[.>](get|set|add)?[cC]ustom_?[rR]esources?\b|[.>]resource_group_options/,
    /[.>]([aA]dd|set)(Schedule|Resource|Instance)?Affinit|[.>]schedule_?[aA]ffinit|[.>][oO]ptions\([^)]/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

export function mayInvoke({ file: { text }, format }: Source): boolean {
  if (!JVM_EXTENSIONS.includes(format) && !CPP_EXTENSIONS.includes(format))
    return (
      /\byr\b/.test(text) &&
      /(Invoke|FunctionGroup)Options|create_resource_group|\.custom_resources|\.options\(/.test(text)
    );
  if (!text.includes("InvokeOptions")) return /\.customResources\s*[[.][^;]{0,40}"/.test(text);
  return (
    /[cC]pu|[mM]emory|[cC]ustomResource|Affinit|InvokeOptions[\s\w=]{0,80}\{\s*\d/.test(text) &&
    PROGRAM_WORDS.test(text)
  );
}
