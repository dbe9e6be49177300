import { dirname } from "node:path";
import { validateConfig } from "../generated/config-schema.js";
import { causeOf, UsageError } from "../model/errors.js";
import type { Level, Problem } from "../model/finding.js";
import type { CustomRequests } from "../model/request.js";
import { type Located, positionOf, type SourceFile, textOf } from "../model/source.js";
import { quote } from "../model/wording.js";
import { schemaProblems } from "../syntax/schema.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../value/node.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import { type Config, type Levels, unknownRule } from "./config.js";
import type { FileSystem } from "./file-system.js";
import { decode, displayPath } from "./files.js";
import { coveredBy } from "./globs.js";

function reject({ at, message, help }: Problem): never {
  const { line, column } = positionOf(at.file, at.start);
  throw new UsageError(`${at.file.path}:${line}:${column}: ${message}; ${help}`);
}

function levelsOf(node: Node | undefined, ruleIds: readonly string[]): Levels {
  const levels = new Map<string, Level>();
  for (const { name, key, value } of entriesOf(node)) {
    if (!ruleIds.includes(name)) reject({ at: key, ...unknownRule(name, ruleIds) });
    const level = scalarValue(value);
    levels.set(name, level === "error" || level === "warning" ? level : "off");
  }
  return levels;
}

function patternsAt(node: Node | undefined, key: string): string[] {
  return itemsOf(nodeAt(node, key)).map((item) => String(scalarValue(item)));
}

function readCustomEntry(entry: Node, directory: string): CustomRequests {
  const located = (at: Node): Located<string> => ({ value: String(scalarValue(at) ?? ""), at });
  const [isListed, replicas] = [coveredBy(patternsAt(entry, "files"), directory, true), nodeAt(entry, "replicas")];
  return {
    files: itemsOf(nodeAt(entry, "files")).map(located),
    covers: (path) => /\.(json|ya?ml)$/i.test(path) && isListed(path),
    at: located(nodeAt(entry, "at") ?? entry),
    engine: stringAt(entry, "engine") ?? "",
    resources: new Map(entriesOf(nodeAt(entry, "resources")).map(({ name, value }) => [name, located(value)])),
    replicas: replicas && located(replicas),
  };
}

function parseConfig(file: SourceFile): Node | undefined {
  const { documents, separators, duplicates, fault } = parseYaml(file);
  const [root] = documents;
  if (fault) reject(fault);
  if (separators[0] && documents.length > 1)
    reject({ at: separators[0], message: "a config is one document", help: "merge them" });
  for (const { lost, winner } of duplicates) {
    reject({ at: winner.key, message: `${quote(lost.name)} is written twice`, help: "merge the two" });
  }
  // A key whose entries are all commented out means nothing.
  const stated =
    root?.kind === "mapping"
      ? { ...root, entries: root.entries.filter(({ value }) => scalarValue(value) !== null) }
      : root;
  if (stated) for (const problem of schemaProblems(validateConfig, stated, "the config")) reject(problem);
  return stated;
}

export function readConfig(path: string, cwd: string, ruleIds: readonly string[], fs: FileSystem): Config {
  const directory = dirname(path);
  let file;
  try {
    file = decode(fs.read(path), path, { cwd, root: directory });
  } catch (error) {
    throw new UsageError(`cannot read the config ${displayPath(cwd, path)}: ${causeOf(error)}`);
  }
  const root = parseConfig(file);
  return {
    path,
    directory,
    daskLayout: stringAt(root, "daskLayout"),
    isIgnored: coveredBy(patternsAt(root, "ignore"), directory, true),
    extraKeys: new Set(patternsAt(root, "extraKeys")),
    rules: levelsOf(nodeAt(root, "rules"), ruleIds),
    overrides: itemsOf(nodeAt(root, "overrides")).map((override) => ({
      covers: coveredBy(patternsAt(override, "files"), directory, true),
      rules: levelsOf(nodeAt(override, "rules"), ruleIds),
    })),
    customRequests: itemsOf(nodeAt(root, "customRequests")).map((entry) => readCustomEntry(entry, directory)),
    // YAML would read 3.10 as 3.1, so the text counts.
    versions: new Map(
      entriesOf(nodeAt(root, "versions")).map(({ name, value }) => [
        name,
        { text: textOf(value).replace(/["']/g, ""), at: value },
      ]),
    ),
    clusters: entriesOf(nodeAt(root, "clusters")).map(({ name, value }) => ({
      name,
      patterns: (["workers", "requests"] as const).flatMap((side) =>
        itemsOf(nodeAt(value, side)).map((at) => ({ cluster: name, side, value: String(scalarValue(at)), at })),
      ),
      together: scalarValue(nodeAt(value, "together")) === true,
      infer: scalarValue(nodeAt(value, "infer")) === true,
    })),
  };
}
