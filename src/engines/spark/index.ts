import { PYTHON_EXTENSIONS, SCRIPT_EXTENSIONS } from "../../syntax/extensions.js";
import type { Engine } from "../engine.js";
import { hasFacts, lazily } from "../lazy.js";
import { mayBeManifest, mayBeProperties, mayBeYarnSite, mayConfigure, mayLaunch } from "./signs.js";
import { SUBMISSIONS } from "./sources/facts.js";

const REQUEST_KEYS = ["executor", "task", "executorResources", "taskResources", "conf"];

export const spark: Engine = {
  title: "Spark",
  rules: async () => (await import("./rules/index.js")).RULES,
  readers: [
    {
      extensions: ["conf", "properties"],
      read: lazily(mayBeProperties, async () => (await import("./sources/properties.js")).readProperties),
    },
    {
      extensions: SCRIPT_EXTENSIONS,
      shared: true,
      read: lazily(mayLaunch, async () => (await import("./sources/script.js")).readScript),
    },
    {
      extensions: PYTHON_EXTENSIONS,
      shared: true,
      read: lazily(mayConfigure, async () => (await import("./sources/python/reader.js")).readProgram),
    },
    // The same file may hold nodes or Dask's objects.
    {
      extensions: ["yaml", "yml", "json"],
      shared: true,
      read: lazily(mayBeManifest, async () => (await import("./sources/manifest.js")).readManifest),
    },
    { extensions: ["xml"], read: lazily(mayBeYarnSite, async () => (await import("./sources/yarn-site.js")).readSite) },
  ],
  requests: {
    engine: "spark",
    keys: REQUEST_KEYS,
    claims: ({ node, bare }) => !bare && node.entries.some(({ name }) => REQUEST_KEYS.includes(name)),
    load: async () => (await import("./sources/request-file.js")).readProfile,
  },
  link: lazily(hasFacts(SUBMISSIONS), async () => (await import("./link.js")).linkSubmissions),
  review: lazily(hasFacts(SUBMISSIONS), async () => (await import("./link.js")).reviewExecutors),
};
