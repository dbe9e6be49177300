import type { Problem } from "../../model/finding.js";
import { isTemplate, TEMPLATE_REASON } from "../../syntax/template.js";
import type { Outcome, ReadContext } from "../engine.js";
import { syntax } from "./rules/syntax.js";

/** Reports a file of ours that does not parse, unless it is only waiting to be rendered. */
export function refuse(fault: Problem, kind: string, context: ReadContext): NonNullable<Outcome> {
  if (isTemplate(context.file)) return { skipped: TEMPLATE_REASON };
  context.check(syntax, fault);
  return { kind };
}
