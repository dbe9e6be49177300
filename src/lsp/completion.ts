import { getLocation } from "jsonc-parser";
import { basename } from "node:path";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { type CompletionItem, CompletionItemKind, type Position } from "vscode-languageserver/node";
import { type JsonSchema, SCHEMAS } from "../generated/schemas.js";
import type { Pool } from "../model/pool.js";
import { LINE_BREAK } from "../model/source.js";
import { quote } from "../model/wording.js";
import { CONFIG_NAMES } from "../workspace/config.js";

/** Where the cursor stands in a document, found without a parse, since the text is half typed. */
interface Cursor {
  /** The keys that lead to the mapping which it is in. Lists leave no step. */
  readonly path: readonly string[];
  /** Set if it is in the value of a key. */
  readonly key: string | undefined;
  /** The part of a word that stands before it. */
  readonly typed: string;
  /** That word is inside quotes. */
  readonly quoted: boolean;
}

function wordBefore(line: string): Pick<Cursor, "typed" | "quoted"> {
  const inQuotes = /["']([^"']*)$/.exec(line.replace(/"[^"]*"|'[^']*'/g, ""))?.[1];
  return { typed: inQuotes ?? /[\w./+-]*$/.exec(line)?.[0] ?? "", quoted: inQuotes !== undefined };
}

const MOST_LOOKED_BACK = 1000;

function lineBefore(text: string, offset: number): string {
  const recent = text.slice(Math.max(0, offset - MOST_LOOKED_BACK), offset);
  return recent.split(LINE_BREAK).at(-1) ?? "";
}

function cursorInJson(text: string, offset: number): Cursor {
  const { path, isAtPropertyKey } = getLocation(text, offset);
  const keys = path.filter((step) => typeof step === "string");
  const key = isAtPropertyKey ? undefined : keys.at(-1);
  return { path: keys.slice(0, -1), key, ...wordBefore(lineBefore(text, offset)) };
}

function cursorInYaml(text: string, offset: number): Cursor {
  const line = lineBefore(text, offset);
  const indentOf = (each: string): number => /^[ -]*/.exec(each)?.[0].length ?? 0;
  const path: string[] = [];
  let indent = indentOf(line);
  for (const above of text.slice(0, offset).split(LINE_BREAK).slice(0, -1).reverse()) {
    const name = indentOf(above) < indent ? /^[ -]*["']?([^\s"'#:][^"':]*)["']? *:/.exec(above)?.[1] : undefined;
    if (name === undefined) continue;
    path.unshift(name);
    indent = indentOf(above);
  }
  let key: string | undefined;
  // The line itself may open mappings in flow style.
  for (const [token, name] of line.matchAll(/["']?([\w./+-]+)["']? *:(?= |$)|[{},]/g)) {
    if (token === "{" && key !== undefined) path.push(key);
    if (token === "}") path.pop();
    key = name;
  }
  return { path, key, ...wordBefore(line) };
}

/** In code, a string that opens a key of a dict of resources. */
function cursorInCode(text: string, offset: number): Cursor | undefined {
  const word = wordBefore(lineBefore(text, offset));
  const before = text.slice(Math.max(0, offset - MOST_LOOKED_BACK), offset - word.typed.length);
  const opensKey = /resources["']?\s*(?:[=:]\s*\{(?:[^{}]*,)?|\[)\s*["']$/i.test(before);
  return word.quoted && opensKey ? { path: ["resources"], key: undefined, ...word } : undefined;
}

interface Suggestion {
  readonly label: string;
  readonly detail?: string;
}

/** A schema with all that it may stand for: its references, alternatives and, for a list, its items. */
function alternatives(schema: JsonSchema | undefined, root: JsonSchema): JsonSchema[] {
  if (!schema) return [];
  const { $ref, allOf = [], anyOf = [], items } = schema;
  const target = root.definitions?.[$ref?.split("/").at(-1) ?? ""];
  const inner = [target, ...allOf, ...anyOf, schema.then, schema.else, items];
  return [schema, ...inner.flatMap((each) => alternatives(each, root))];
}

function fromSchema(root: JsonSchema, { path, key }: Cursor): Suggestion[] {
  const step = (schemas: JsonSchema[], name: string): JsonSchema[] =>
    schemas.flatMap(({ properties = {} }) =>
      Object.hasOwn(properties, name) ? alternatives(properties[name], root) : [],
    );
  const here = path.reduce(step, alternatives(root, root));
  if (key !== undefined)
    return step(here, key).flatMap(
      (schema) => schema.enum?.filter((value) => typeof value === "string").map((label) => ({ label })) ?? [],
    );
  const describe = (schema: JsonSchema): string | undefined =>
    alternatives(schema, root).find(({ description }) => description)?.description;
  const fields = here.flatMap(({ properties = {} }) => Object.entries(properties));
  return fields.map(([label, schema]) => ({ label, detail: describe(schema) }));
}

const AMOUNT_KEYS = /^(resources|custom_resources|customResources|bundles)$/;

/** The names, chip models and labels that the pools have. */
function fromPools(pools: readonly Pool[], { path, key }: Cursor): Suggestion[] {
  const parent = path.at(-1) ?? "";
  return pools.flatMap(({ name, resources, labels = new Map<string, string>() }): Suggestion[] => {
    const detail = `pool ${quote(name)}`;
    if (key === "pool") return [{ label: name }];
    if (parent === "selector") {
      const texts = key === undefined ? [...labels.keys()] : [labels.get(key) ?? []].flat();
      return texts.map((label) => ({ label, detail }));
    }
    if (key !== undefined || !AMOUNT_KEYS.test(parent)) return [];
    return Array.from(resources, ([label, { amount }]) => ({ label, detail: `${detail} has ${amount}` }));
  });
}

/** Which of our own formats a file has. `kind` is what it was last read as, which a half-typed text may not show. */
function schemaOf(path: string, kind: string | undefined): JsonSchema | undefined {
  if (CONFIG_NAMES.some((name) => name === basename(path))) return SCHEMAS.config;
  if (kind !== undefined) return kind === "worker" || kind === "request" ? SCHEMAS[kind] : undefined;
  if (/(workers?|pools?)[^/\\]*([/\\][^/\\]*)?\.ya?ml$/i.test(path)) return SCHEMAS.worker;
  return /(jobs?|requests?)[^/\\]*([/\\][^/\\]*)?\.json$/i.test(path) ? SCHEMAS.request : undefined;
}

/** What is known of the file that is being typed in. */
export interface Typing {
  readonly kind: string | undefined;
  /** The pools that serve the file's requests, or else all of the project's. */
  readonly pools: readonly Pool[];
}

export function completions(
  path: string,
  document: TextDocument,
  position: Position,
  { kind, pools }: Typing,
): CompletionItem[] {
  const schema = schemaOf(path, kind);
  const isJson = /\.json$/i.test(path);
  const cursor = (schema ? (isJson ? cursorInJson : cursorInYaml) : cursorInCode)(
    document.getText(),
    document.offsetAt(position),
  );
  if (!cursor) return [];
  const suggestions = [...(schema ? fromSchema(schema, cursor) : []), ...fromPools(pools, cursor)];
  const range = { start: { ...position, character: position.character - cursor.typed.length }, end: position };
  return Array.from(new Map(suggestions.reverse().map((one) => [one.label, one])).values(), ({ label, detail }) => ({
    label,
    detail,
    kind: cursor.key === undefined ? CompletionItemKind.Property : CompletionItemKind.Value,
    textEdit: { range, newText: isJson && !cursor.quoted ? JSON.stringify(label) : label },
  })).reverse();
}
