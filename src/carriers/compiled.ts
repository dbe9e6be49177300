import { parseCompiled } from "../syntax/compiled/parse.js";
import type { Language } from "../syntax/compiled/program.js";
import { evaluateSource } from "../syntax/languages/index.js";
import type { Carried, InputKind } from "./input.js";
import type { ReadContext } from "./reader.js";

const JVM_LANGUAGES: Readonly<Record<string, Language>> = {
  scala: "scala",
  sc: "scala",
  kt: "kotlin",
  kts: "kotlin",
  java: "java",
};

export async function extract(context: ReadContext, kinds: readonly InputKind[]): Promise<Carried[]> {
  const { file, format } = context;
  const language = JVM_LANGUAGES[format] ?? "cpp";
  const carried: Carried[] = [];
  if (kinds.includes("compiled")) {
    const parsed = await parseCompiled(file, language);
    carried.push("skipped" in parsed ? { kind: "compiled", unreadable: parsed } : { kind: "compiled", input: parsed });
  }
  if (!kinds.includes("code")) return carried;
  const program = await evaluateSource(file, language, context.readerWords(file.text));
  return [...carried, "skipped" in program ? { kind: "code", unreadable: program } : { kind: "code", input: program }];
}
