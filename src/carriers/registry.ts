// In: a source. Out: the commands, calls and objects inside it, for whichever engine reads them.
// No carrier knows an engine. reader.ts and plugin.ts say what engines, hosts and formats plug in.
import { holds } from "../syntax/clues.js";
import { CPP_EXTENSIONS, JVM_EXTENSIONS, SCRIPT_EXTENSIONS } from "../syntax/file-types.js";
import type { Carrier } from "./reader.js";
import { drawsOnOthers, mayBeCompose } from "./compose/detect.js";
import { mayHoldFiles } from "./kubernetes/detect.js";
import { mayBeGitHub, mayBeGitLab } from "./pipelines/detect.js";
import { PYTHON_CARRIERS } from "./python/carriers.js";

/** Carriers are tried in order. The first one that yields an input which some reader accepts owns the file. */
export const CARRIERS: readonly Carrier[] = [
  ...PYTHON_CARRIERS,
  {
    formats: SCRIPT_EXTENSIONS,
    prose: "shell",
    yields: ["script"],
    forSettings: true,
    load: async () => (await import("./shell-input.js")).extract,
  },
  {
    formats: ["dockerfile", "containerfile"],
    names: /^(docker|container)file([._-](?!(.*\.)?dockerignore$).*)?$|[._-]dockerfile$/i,
    yields: ["script"],
    forSettings: true,
    load: async () => (await import("./docker/extract.js")).extract,
  },
  {
    formats: ["mk"],
    names: /^(gnu)?makefile([._-].*)?$/i,
    yields: ["script"],
    forSettings: true,
    load: async () => (await import("./make/extract.js")).extract,
  },
  {
    formats: ["yaml", "yml"],
    yields: ["script"],
    detect: mayBeCompose,
    embeds: drawsOnOthers,
    load: async () => (await import("./compose/extract.js")).extract,
  },
  {
    formats: ["yaml", "yml"],
    yields: ["script"],
    detect: mayBeGitHub,
    forSettings: true,
    load: async () => (await import("./pipelines/github.js")).extract,
  },
  {
    formats: ["yaml", "yml"],
    yields: ["script"],
    detect: mayBeGitLab,
    forSettings: true,
    load: async () => (await import("./pipelines/gitlab.js")).extract,
  },
  {
    formats: ["yaml", "yml", "json"],
    yields: ["manifest", "script"],
    embeds: ({ file }) => mayHoldFiles(file.text),
    detect: ({ file }) => holds(file.text, "kind") && /\bkind["']?[ \t]*:/.test(file.text),
    load: async () => (await import("./kubernetes/extract.js")).extract,
  },
  { formats: ["yaml", "yml"], yields: ["values"], load: async () => (await import("./helm/values.js")).extract },
  { formats: ["yaml", "yml", "json"], yields: ["tree"], load: async () => (await import("./tree.js")).extract },
  {
    formats: [...JVM_EXTENSIONS, ...CPP_EXTENSIONS],
    prose: "braces",
    yields: ["program"],
    serves: (reader) => "beyondPython" in reader,
    load: async () => (await import("./languages.js")).extract,
  },
];
