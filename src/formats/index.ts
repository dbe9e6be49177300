// In: our own worker and request files. Out: pools, requests, and facts for the formats' rules.
// Engines read names and amounts through names.ts and amounts.ts, so that one set of rules holds for them all.
import type { Plugin } from "../carriers/plugin.js";
import type { DocumentReader } from "../carriers/reader.js";
import { mayBeRequestFile, mayBeWorkerFile } from "./detect.js";
import { resolveNames } from "./names.js";
import type { RequestDialect } from "./request/dialect.js";
import { FORBIDDEN_NAMES } from "./topics.js";

export function formats(dialects: readonly RequestDialect[]): Plugin {
  const load: DocumentReader["load"] = async () => {
    const { readOwnFile } = await import("./classify.js");
    return { read: (context) => readOwnFile(dialects, context) };
  };
  const detect: DocumentReader["detect"] = (source) => mayBeRequestFile(source) || mayBeWorkerFile(source);
  return {
    settingsText: {
      title: "a worker or request file",
      pattern:
        /\bresources["'\]]?\s{0,40}[:=]?[\s{]{0,80}["']?(?:[gnt]pu|memory_gb|cpu_cores)[\w/.]{0,40}["']? *[:=] *\d/i,
      // Many tools have such a block, so the name must speak too: a data file's, or one with no extension.
      names: /(^|[/_.-])(workers?|pools?|jobs?|requests?)(\/[^/.]+|([_.-][^/]*|\/[^/]+)?\.(json[5c]|hjson|toml|ini))$/i,
    },
    readers: [{ input: "document", formats: ["json", "yaml", "yml"], detect, load }],
    resolve: [{ on: [FORBIDDEN_NAMES], load: () => Promise.resolve(resolveNames) }],
    rules: [{ title: "Core", load: () => import("./rules/index.js") }],
  };
}
