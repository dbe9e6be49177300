// Scala, Kotlin, Java and C++.
import { evaluateSource } from "../syntax/languages/index.js";
import type { Carried } from "./input.js";
import type { ReadContext } from "./reader.js";
import { findUsers } from "./referred.js";

const BY_FORMAT = new Map(
  Object.entries({ scala: "scala", sc: "scala", kt: "kotlin", kts: "kotlin", java: "java" } as const),
);

/** What is written to be extended. */
const BASE = /\b(?:trait|(?:abstract|open) class) (\w+)/g;

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file, format } = context;
  const subclasses = [...file.text.matchAll(BASE)].flatMap(([, name = ""]) => findUsers(name, context));
  const program = await evaluateSource(
    file,
    BY_FORMAT.get(format) ?? "cpp",
    context.readerWords(file.text),
    subclasses,
  );
  return ["skipped" in program ? { kind: "program", unreadable: program } : { kind: "program", input: program }];
}
