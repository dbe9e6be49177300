// What a job's entry point reserves, and where a client's address leads.
import type { Recorder } from "../../model/fact.js";
import type { Request } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { UNKNOWN, type Word } from "../../model/word.js";
import { type Entry, mappingOf, scalarOf } from "../../value/node.js";
import { type Body, checked } from "./demand.js";
import { bodyOf, recordOptions } from "./options.js";

/** `entries` have the names of a task's options. Undefined if there are none, as the entry point then reserves nothing. */
export function readEntryPoint(entries: readonly Entry[], at: Span, recorder: Recorder): Body | undefined {
  if (entries.length === 0) return undefined;
  const noCpu = { name: "num_cpus", key: scalarOf(at, "num_cpus"), value: scalarOf(at, 0) };
  const options = mappingOf(at, [noCpu, ...entries], []);
  return checked(recorder, (own) => {
    recordOptions(options, "actor", own);
    return { ...bodyOf(options, "actor", at), independent: true, consequence: "the job would never start" };
  });
}

export const ELSEWHERE = "if its address leads to the project's cluster";

/** "auto" and an address on this machine say only that there is a cluster. */
export function destinationOf({ text, at }: Pick<Word, "text" | "at">): Pick<Request, "link" | "ifUnlinked"> {
  const host = /^(?:\w+:\/\/)?([^:/]*)/.exec(text)?.[1] ?? "";
  if (/^(auto|localhost|127\.0\.0\.1|0\.0\.0\.0)$/.test(host)) return {};
  return { link: host.includes(UNKNOWN) ? undefined : { kind: "address", host, at }, ifUnlinked: ELSEWHERE };
}
