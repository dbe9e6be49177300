import { describe, expect, test } from "vitest";
import type { Problem } from "../src/model/finding.js";
import type { SourceFile } from "../src/model/source.js";
import { checkSettings } from "../src/settings/check.js";
import type { Setting } from "../src/settings/table.js";
import { parseYaml } from "../src/syntax/yaml/parse.js";
import { unknownAt } from "../src/value/node.js";

const KINDS = ["key", "type", "unit", "range", "missing", "conflict", "bounds", "version"];
const TABLE: Setting = {
  required: ["name"],
  fields: {
    name: {},
    minimum: { type: "count", default: 1, atMost: ["maximum"] },
    maximum: { type: "count", default: 2, also: ["auto"] },
    memory: {
      unit: { name: "a size", parse: (text) => Number(/^(\d+)G$/.exec(text)?.[1]) || undefined, help: String },
    },
    replicas: { least: 1, excludes: ["scaling"] },
    scaling: { fields: { delay: { since: "2.5" }, window: { until: "2.0" } } },
  },
};

function faults(text, rows: Setting = {}, { version, isOpen }: { version?: string; isOpen?: boolean } = {}) {
  const file: SourceFile = {
    path: "a.yaml",
    absolutePath: "/a.yaml",
    projectPath: "a.yaml",
    text,
    bom: false,
    utf8: true,
  };
  const root = parseYaml(file).documents[0];
  const found: string[] = [];
  const record = (topic, subject) => {
    found.push(`${(subject as Problem).severity} ${topic.rule}`);
    return { topic, subject };
  };
  const rules = { ...Object.fromEntries(KINDS.map((kind) => [kind, kind])), other: "other" };
  const given = isOpen ? { ...root, open: unknownAt(root, "it is spread") } : root;
  checkSettings(given, { readBy: "it", rules, ...TABLE, ...rows }, { record }, version && { text: version, at: root });
  return found;
}

describe("a table's checks", () => {
  test.each([
    ["{name: a, minimum: 2, memory: 4G}", []],
    ["{name: a, minimum: 9, maximum: auto}", []],
    ["{name: a, minimum: 9, maximum: '${MOST}'}", []],
    ["{name: a, minimum: 3}", ["error bounds"]],
    ["{name: a, maximum: 0}", ["error bounds"]],
    ["{name: a, minimum: 3, maximun: 9}", ["error key"]],
    ["{name: a, minimum: 3, maximum: many}", ["error type"]],
    ["{name: a, delay: 3}", ["warning key"]],
    ["{name: a, brandNew: 3}", ["warning key"]],
    ["{name: a, memory: 4GB}", ["error unit"]],
    ["{name: a, replicas: 0}", ["error range"]],
    ["{name: a, replicas: 2, scaling: {}}", ["error conflict"]],
    ["{name: a, replicas: null, scaling: {}}", []],
    ["{minimum: 1}", ["error missing"]],
  ])("%s", (text, expected) => expect(faults(text)).toEqual(expected));

  test("a key that is ignored is a warning, and one outside a partial table's subject is left alone", () => {
    expect(faults("{name: a, memroy: 1G}", { onUnknown: "ignores" })).toEqual(["warning key"]);
    expect(faults("{name: a, colour: red, gpus: 1}", { partial: true, subject: /gpu/ })).toEqual(["warning key"]);
  });

  test("no default holds and nothing is missing where keys may be added", () => {
    expect(faults("{minimum: 3}", { layered: true })).toEqual([]);
    expect(faults("{minimum: 3}", {}, { isOpen: true })).toEqual([]);
  });

  test.each([
    ["delay", "2.4.1", ["error version"]],
    ["delay", "2", []],
    ["delay", undefined, []],
    ["window", "1.9", []],
    ["window", "2.0", ["error version"]],
    ["window", undefined, ["warning version"]],
  ])("%s in version %s", (key, version, expected) => {
    expect(faults(`{name: a, scaling: {${key}: 1}}`, {}, { version })).toEqual(expected);
  });
});
