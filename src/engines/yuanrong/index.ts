import { hiddenCommands } from "../../carriers/hidden-commands.js";
import type { DocumentReader } from "../../carriers/reader.js";
import type { Engine } from "../engine.js";
import {
  ENGINE,
  isOwnRequest,
  mayBeConfig,
  mayBeServices,
  mayInvoke,
  mayStartNode,
  PROGRAM_WORDS,
  REQUEST_KEYS,
  START,
} from "./detect.js";
import { CONFIGS, LAUNCHES, MATCH_ALL, SIZE } from "./topics.js";

const loadConfig: DocumentReader["load"] = async () => ({ read: (await import("./node/read.js")).readConfig });

export const yuanrong: Engine = {
  settingsText: {
    title: "openYuanrong",
    clues: ["PU/", "InvokeOptions", "_num"],
    pattern:
      /[NG]PU\/[^/\s"']{1,80}\/(?:count|HBM)(?=\\?["'][\]\s]*[:=,]\s*\d)|InvokeOptions\b(?=[^]{0,400}\b(?:cpu|memory|Cpu|Memory) *[:=(] *\d)|values\.(?:cpu|memory)_num(?==)/,
  },
  kubernetes: { words: /\byr\b|yuanrong/i },
  words: { packages: /^yr$/ },
  readers: [
    { input: "document", formats: ["toml"], detect: mayBeConfig, load: loadConfig },
    { input: "document", formats: ["yaml", "yml"], detect: mayBeServices, load: () => import("./read/services.js") },
    { input: "script", detect: mayStartNode, load: () => import("./node/read.js") },
    hiddenCommands(
      ["cpu_num", "memory_num"],
      [{ pattern: /(^\?|[ /]yr) start .*\b(cpu|memory)_num\b/, starts: { engine: "yuanrong" } }],
      START,
    ),
    {
      input: "program",
      detect: mayInvoke,
      beyondPython: true,
      words: PROGRAM_WORDS,
      load: () => import("./read/program.js"),
    },
  ],
  requests: {
    engine: ENGINE,
    keys: REQUEST_KEYS,
    claims: isOwnRequest,
    load: async () => (await import("./demand.js")).readRequest,
  },
  resolve: [
    { on: [CONFIGS, LAUNCHES], load: async () => (await import("./cluster.js")).linkNodes },
    { on: [SIZE], load: async () => (await import("./cluster.js")).limitSizes },
  ],
  review: [{ on: [MATCH_ALL], load: async () => (await import("./cluster.js")).review }],
  rules: [{ title: "openYuanrong", load: () => import("./rules/index.js") }],
};
