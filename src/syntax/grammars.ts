// Loads tree-sitter, and the grammar of each language when the first file in that language is parsed.
import v8 from "node:v8";
import { gunzipSync } from "node:zlib";
import { Language, Parser } from "web-tree-sitter";
import runtime from "../generated/web-tree-sitter-wasm.js";

const GRAMMARS = {
  python: () => import("../generated/tree-sitter-python-wasm.js"),
  scala: () => import("../generated/tree-sitter-scala-wasm.js"),
  kotlin: () => import("../generated/tree-sitter-kotlin-wasm.js"),
  java: () => import("../generated/tree-sitter-java-wasm.js"),
  cpp: () => import("../generated/tree-sitter-cpp-wasm.js"),
  hcl: () => import("../generated/tree-sitter-hcl-wasm.js"),
};

export type Grammar = keyof typeof GRAMMARS;

const parsers = new Map<Grammar, Promise<Parser>>();
let started: Promise<void> | undefined;

function unpack(packed: string): Buffer {
  return gunzipSync(Buffer.from(packed, "base64"));
}

function start(): Promise<void> {
  // A grammar's lexer is one huge function. V8 would begin to optimise it during the first file, and Node waits for
  // that at exit, which doubles the time of a short run. With this budget only a long run is optimised.
  v8.setFlagsFromString("--wasm-tiering-budget=1000000000");
  return Parser.init({ wasmBinary: unpack(runtime), locateFile: (name: string) => name });
}

async function createParser(grammar: Grammar): Promise<Parser> {
  await (started ??= start());
  const { default: packed } = await GRAMMARS[grammar]();
  return new Parser().setLanguage(await Language.load(unpack(packed)));
}

/**
 * The one parser of a language. The offsets in its trees count UTF-16 units, as spans do. A tree lives in WebAssembly's
 * memory, so call its `delete` when it is no longer needed.
 */
export function loadParser(grammar: Grammar): Promise<Parser> {
  const parser = parsers.get(grammar) ?? createParser(grammar);
  parsers.set(grammar, parser);
  return parser;
}
