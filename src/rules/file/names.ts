import { SEPARATOR } from "../../formats/names.js";
import { SEPARATED_NAME, type SeparatedName } from "../../formats/topics.js";
import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { NAMESAKE, type Namesake } from "../topics.js";

export const duplicateName: Rule<Namesake> = {
  id: "duplicate-name",
  on: NAMESAKE,
  severity: "warning",
  crossFile: true,
  summary: "Two pools of one cluster, or two requests of one folder, with the same name",
  explanation:
    "Both count, but reports cannot tell them apart, and neither can a request's pool or --replicas. It is usually " +
    "a copy that was never renamed. Only names that are written in worker and request files are compared, and only " +
    "within one environment.",
  *check({ kind, name, at, first }) {
    yield {
      at,
      message: `another ${kind} is already named ${quote(name)}`,
      related: [{ at: first, message: "this has the name too" }],
      help: "rename one of them; or, if they are the same, keep one and raise its replicas",
    };
  },
};

export const underscoreNames: Rule<SeparatedName> = {
  id: "underscore-names",
  on: SEPARATED_NAME,
  severity: "error",
  fixable: "unsafe",
  summary: "A hyphen or a space in a resource name",
  explanation:
    "The worker-file format joins words with underscores. Dask 2026.8.0 accepts hyphens, so in native layout and " +
    "in an engine's own files this is a warning; but its scheduler tells memory-gb from memory_gb while its config " +
    "loader folds them into one, so an override can rename the resource. Triplets are exempt. The fix renames the " +
    "resource in every worker and request of the run.",
  *check({ name, at, forbidden }) {
    if (!SEPARATOR.test(name)) return;
    const to = name.trim().replace(/[-\s]+/g, "_");
    yield {
      at,
      severity: forbidden ? "error" : "warning",
      message: `the resource name ${quote(name)} holds a ${name.includes("-") ? "hyphen" : "space"}`,
      help: `write ${quote(to)}, on the workers and in the requests`,
      rename: { from: name, to },
    };
  },
};
