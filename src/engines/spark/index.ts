import type { Engine } from "../engine.js";
import { SETTINGS_RULES } from "./judge.js";
import { linkSubmissions, reviewExecutors } from "./link.js";
import { byteOrderMark } from "./rules/spark-byte-order-mark.js";
import { ignoredInstances } from "./rules/spark-ignored-instances.js";
import { submitOption } from "./rules/spark-submit-option.js";
import { yarnSite } from "./rules/spark-yarn-site.js";
import { manifestReader } from "./sources/manifest.js";
import { propertiesReader } from "./sources/properties.js";
import { pythonReader } from "./sources/python/reader.js";
import { profileDialect } from "./sources/request-file.js";
import { scriptReader } from "./sources/script.js";
import { yarnSiteReader } from "./sources/yarn-site.js";

export const spark: Engine = {
  title: "Spark",
  rules: [...SETTINGS_RULES, byteOrderMark, submitOption, ignoredInstances, yarnSite],
  readers: [propertiesReader, scriptReader, pythonReader, manifestReader, yarnSiteReader],
  requests: profileDialect,
  link: linkSubmissions,
  review: reviewExecutors,
};
