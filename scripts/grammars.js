// Takes tree-sitter and its grammars from their packages, of which only the WebAssembly is used. Each becomes a module
// that holds the compressed bytes, so it loads on demand like any chunk, and a user's bundler finds it too.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";

export const WASM_PACKAGES = [
  "web-tree-sitter",
  "tree-sitter-python",
  "tree-sitter-scala",
  "@tree-sitter-grammars/tree-sitter-kotlin",
  "tree-sitter-java",
  "tree-sitter-cpp",
  "@tree-sitter-grammars/tree-sitter-hcl",
];

/** The name and source of each module. */
export function wasmModules() {
  return WASM_PACKAGES.map((name) => {
    const file = `${basename(name)}.wasm`;
    const bytes = gzipSync(readFileSync(`node_modules/${name}/${file}`));
    return [`${basename(name)}-wasm.js`, `export default "${bytes.toString("base64")}";\n`];
  });
}
