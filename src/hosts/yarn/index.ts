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

export const yarn: Plugin = {
  readers: [
    { input: "document", formats: ["xml"], detect: mayBeYarnSite, load: () => import("./site.js") },
    { input: "script", detect: mayRunNodeManager, load: () => import("./container.js") },
  ],
  rules: [{ title: "Spark", load: () => import("./rules.js") }],
};
