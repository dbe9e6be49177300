import type { SourceFile } from "../../model/source.js";
import { FOREIGN_KEY } from "../evidence.js";
import { isNamedLikeWorkers, isOtherToolsName } from "../file-names.js";
import { daskDirectory, hasDaskName } from "./layout.js";

const OWN_ROOT_KEY =
  /^[ {]{0,4}["']?(?:[\w.]{0,30}res\w{0,3}c?es?|nthreads|adapt|machine|workers?|scheduler|distributed[\w.]{0,30}|jobqueue)["']?[ \t]*:/im;
const FOREIGN_ROOT_KEY = new RegExp(FOREIGN_KEY.source.replace("$", ":"), "m");
/** What can make a file ours in spite of a foreign key. */
const OWN_MARKER = /nthreads|[ng]pu\/|\b(?:spill|terminate):|^(?:\{\s*)?["']?(?:distributed|jobqueue|workers)\b/im;
/** `resources` at the root or in a list there, with an amount first under it. */
const AMOUNTS = /^[ -]{0,6}resources:(?:[ \t]*#.{0,200})?[\s{-]{1,200}["']?[\w/.-]{1,80}["']?: *["']?[\d{$_]/m;
/** An amount that may have lost its indent, or its `resources`. */
const LOOSE_AMOUNT = /^[ -]{0,4}[\w/.-]{1,80}: +\d/m;
const SHORT_TEXT = 400;

/** A look at the text that rules most other files out without parsing them. */
export function mayBeWorkerFile(file: SourceFile): boolean {
  const { text } = file;
  if (isOtherToolsName(file) && !daskDirectory(file) && !OWN_MARKER.test(text)) return false;
  if (FOREIGN_ROOT_KEY.test(text)) {
    if (/^(?:apiVersion|services|jobs):/m.test(text)) return false;
    if (!OWN_MARKER.test(text)) return AMOUNTS.test(text);
  }
  return (
    OWN_ROOT_KEY.test(text) ||
    /^\s*\{/.test(text) ||
    isNamedLikeWorkers(file) ||
    hasDaskName(file) ||
    !!daskDirectory(file) ||
    AMOUNTS.test(text) ||
    ((text.length < SHORT_TEXT || /^replicas:/m.test(text)) && LOOSE_AMOUNT.test(text))
  );
}
