import type { Amounts } from "../../../carriers/kubernetes/amounts.js";
import type { Topic } from "../../../model/topic.js";

/** The `resources` of Spark's own container, in a pod template and in the pod that Spark makes of it. */
export interface TemplateResources {
  readonly written: Amounts;
  readonly built: Amounts;
  /** The setting behind each that Spark writes, such as "requests.cpu". */
  readonly settings: ReadonlyMap<string, string>;
}

export const TEMPLATE_RESOURCES: Topic<TemplateResources> = { name: "spark template resources" };
