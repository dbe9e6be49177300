// Scala, Kotlin, Java and C++.
import { evaluateSource } from "../syntax/languages/index.js";
import type { Carried } from "./input.js";
import type { ReadContext } from "./reader.js";

const BY_FORMAT = new Map(
  Object.entries({ scala: "scala", sc: "scala", kt: "kotlin", kts: "kotlin", java: "java" } as const),
);

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file, format } = context;
  const program = await evaluateSource(file, BY_FORMAT.get(format) ?? "cpp", context.readerWords(file.text));
  return ["skipped" in program ? { kind: "program", unreadable: program } : { kind: "program", input: program }];
}
