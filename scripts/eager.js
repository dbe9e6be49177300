// V8 reads a function twice: once to skip it, and again at its first call. One in parentheses is compiled at first sight.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAst } from "rollup/parseAst";

/** Where the functions of a chunk start that the built command calls when it is given `args`. */
export function calledIn(chunk, args) {
  const folder = mkdtempSync(join(tmpdir(), "resource-lint-build-"));
  try {
    spawnSync(process.execPath, ["bin/resource-lint.cjs", ...args], {
      env: { ...process.env, NODE_V8_COVERAGE: folder },
    });
    const { result } = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), "utf8"));
    const { functions } = result.find(({ url }) => url.endsWith(`/${chunk}`));
    return new Set(functions.flatMap(({ ranges: [whole] }) => (whole.count > 0 ? whole.startOffset : [])));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Puts the top-level functions at `starts` in parentheses. They move to the top, where declarations take effect. */
export function withEager(source, starts) {
  const [directive, ...statements] = parseAst(source).body;
  const text = ({ start, end }) => source.slice(start, end);
  const isEager = ({ type, start }) => type === "FunctionDeclaration" && starts.has(start);
  return [
    text(directive),
    ...statements
      .filter(isEager)
      .map((node) => `var ${node.id.name}=(${text(node).replace(` ${node.id.name}(`, "(")});`),
    ...statements.filter((node) => !isEager(node)).map(text),
  ].join("");
}
