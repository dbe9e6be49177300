import type { Rule } from "../../../model/finding.js";
import { clip } from "../../../model/wording.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { RESOURCES_VARIABLE } from "../launch/variables.js";
import { LAUNCH } from "../topics.js";

export const envIgnored: Rule<ParsedDaskLaunch> = {
  id: "dask-env-ignored",
  on: LAUNCH,
  severity: "warning",
  fixable: "unsafe",
  summary: "A variable that looks as if it set a resource, and that Dask does not read",
  explanation:
    `Dask turns each double underscore of a variable's name into a level of its configuration, and finds resources ` +
    `only under \`${RESOURCES_VARIABLE}\`. With single underscores, or with a level left out, the variable sets a key ` +
    "that nothing reads. Checked against dask 2026.8.0.",
  *check({ environment, items }) {
    for (const { variable, right } of items ? [] : environment.ignored) {
      const message = `Dask takes no resource from ${clip(variable.name)}`;
      yield { at: variable.at, message, help: `name it ${clip(right)}` };
    }
  },
};
