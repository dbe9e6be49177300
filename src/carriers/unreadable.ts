import { GAP } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import type { Gap } from "../model/pool.js";
import { spanOf } from "../model/source.js";
import { UNKNOWN } from "../model/word.js";
import { isTemplate, TEMPLATE_REASON } from "../syntax/template.js";
import type { Outcome, ReadContext } from "./reader.js";
import { SYNTAX_FAULT } from "./topics.js";

/** Terraform and `envsubst` put whole lines in the place of such a line. */
const INSERTED_LINES = /^[ \t]*\$\{.*\}[ \t]*\r?$/m;

/** Records that a file of ours does not parse, unless it is only waiting to be rendered. */
export function refuse(fault: Problem, kind: string, context: ReadContext): NonNullable<Outcome> {
  const { file } = context;
  if (isTemplate(file) || file.text.includes(UNKNOWN) || INSERTED_LINES.test(file.text))
    return { skipped: TEMPLATE_REASON };
  context.record(SYNTAX_FAULT, fault);
  return { kind };
}

/** Records the gap that a skipped or refused file of workers or nodes leaves. */
export function leaveGap(
  outcome: NonNullable<Outcome>,
  reach: Pick<Gap, "engine" | "host">,
  context: ReadContext,
): Outcome {
  const cause = "skipped" in outcome ? "is an unrendered template" : "does not parse";
  context.record(GAP, { ...reach, at: spanOf(context.file, 0), reason: `${context.file.path} ${cause}` });
  return outcome;
}
