// Scala, Kotlin, Java and C++.
import { withoutProse } from "../syntax/clues.js";
import { evaluateSource } from "../syntax/languages/index.js";
import type { Carried } from "./input.js";
import type { ReadContext } from "./reader.js";

const BY_FORMAT = new Map(
  Object.entries({ scala: "scala", sc: "scala", kt: "kotlin", kts: "kotlin", java: "java" } as const),
);

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file, format } = context;
  const words = context.readerWords(withoutProse(file.text, "braces"));
  if (words.length === 0) return [];
  const program = await evaluateSource(file, BY_FORMAT.get(format) ?? "cpp", words);
  return ["skipped" in program ? { kind: "code", unreadable: program } : { kind: "code", input: program }];
}
