import type { Problem } from "../model/finding.js";
import type { Topic } from "../model/topic.js";
import type { BrokenContinuation } from "../syntax/shell/breaks.js";
import type { Duplicate, Node } from "../value/node.js";

/** Why a file does not load, in its parser's words. */
export const SYNTAX_FAULT: Topic<Problem> = { name: "syntax fault" };
export const DUPLICATE_KEYS: Topic<readonly Duplicate[]> = { name: "duplicate keys" };
export const BROKEN_CONTINUATION: Topic<BrokenContinuation> = { name: "broken continuation" };
/** The fields of each service of a Compose project in which one runs an engine. */
export const COMPOSE_SERVICES: Topic<readonly Node[]> = { name: "compose services" };
