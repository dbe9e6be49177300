import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { OPTION_OF } from "../amounts.js";
import { RESOURCE_NAME, type ResourceName } from "../topics.js";
import { CHECKED } from "../verified-version.js";

/** The resource of Ray's own that a name was meant for. */
function meantBy(name: string): string | undefined {
  const device = /^(?:num[-_]|nvidia\.com\/)?([cg]pu)s?$/i.exec(name)?.[1];
  return device?.toUpperCase() ?? (/^memory$/i.test(name) ? "memory" : undefined);
}

export const rayResourceName: Rule<ResourceName> = {
  id: "ray-resource-name",
  on: RESOURCE_NAME,
  severity: "error",
  fixable: "unsafe",
  weak: true,
  summary: "CPU, GPU or memory among plain resources, or spelt so that it is one",
  explanation:
    "Ray refuses `CPU`, `GPU` and `memory` in the `resources` of a task, an actor, `ray.init` or `ray start`, which " +
    "have options for them. Names are case-sensitive, so `gpu`, `cpu` or `num_gpus` in such a map or in a bundle is a " +
    "plain resource: it reserves no card and no core, and a request for it waits for ever unless a node states it. " +
    `That is a warning. ${CHECKED}`,
  *check({ name, at, beside }) {
    const meant = meantBy(name);
    if (!meant) return;
    const help = beside ? `set ${beside(meant)} instead` : `write ${quote(meant)}`;
    if (!OPTION_OF.has(name)) {
      const message = `${quote(name)} is a plain resource to Ray, and has nothing to do with a node's ${meant === "memory" ? meant : `${meant}s`}`;
      yield { at, severity: "warning", message, help };
    } else if (beside) yield { at, message: `Ray refuses ${quote(name)} among these resources`, help };
  },
};
