import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath ?? entry.path, entry.name))
    .sort()
    .map((path) => ({ path: relative(folder, path).replaceAll("\\", "/"), text: readFileSync(path, "utf8") }));
}

/** Each rule's `fail` and `pass` fixtures, which `explain` and the rule reference show. */
export function ruleExamples() {
  const examples = {};
  for (const id of readdirSync("fixtures/rules").sort()) {
    const cases = readdirSync(join("fixtures/rules", id));
    const read = (name) => (cases.includes(name) ? filesIn(join("fixtures/rules", id, name)) : []);
    examples[id] = { fail: read("fail"), pass: read("pass") };
  }
  return examples;
}
