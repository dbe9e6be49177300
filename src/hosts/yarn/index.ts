import { printoutReader } from "../../carriers/printout.js";
import type { Source } from "../../carriers/input.js";
import type { Plugin } from "../../carriers/plugin.js";
import { baseName } from "../../model/source.js";
import { mentionsAny } from "../../syntax/clues.js";
import { PROPERTY_NAMES } from "./properties.js";

function mayBeYarnSite({ file, walked }: Source): boolean {
  const name = baseName(file);
  // Hadoop's own defaults, and the copies that it keeps with each job, describe no cluster.
  const mayBeSite = !walked || !/^(yarn-default|job)|_conf\.xml$/i.test(name);
  return /^yarn-site/i.test(name) || (mayBeSite && PROPERTY_NAMES.some((each) => file.text.includes(`${each}<`)));
}

function mayRunNodeManager({ file }: Source): boolean {
  return mentionsAny(file.text, ["nodemanager", "node-manager"]);
}

/** The engine whose requests YARN's nodes serve, and the heading of its rules. */
export interface YarnTenant {
  readonly engine: string;
  readonly title: string;
}

export function yarn({ engine, title }: YarnTenant): Plugin {
  return {
    readers: [
      printoutReader(
        /Total Nodes:|\{\s*["']nodes["']\s*:\s*\{\s*["']node["']/,
        ["Node-Id", "nodeHostName", "availMemoryMB"],
        async () => {
          const { read } = await import("./printout.js");
          return { read: (context) => read(engine, context) };
        },
      ),
      {
        input: "document",
        formats: ["xml"],
        detect: mayBeYarnSite,
        load: async () => {
          const { readSite } = await import("./node.js");
          return { read: (context) => readSite(engine, context) };
        },
      },
      {
        input: "script",
        detect: mayRunNodeManager,
        load: async () => {
          const { readContainer } = await import("./node.js");
          return { read: (script, context) => readContainer(script, engine, context) };
        },
      },
    ],
    rules: [{ title, load: () => import("./rules.js") }],
  };
}
