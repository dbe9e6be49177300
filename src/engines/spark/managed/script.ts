import type { ScriptInput } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { filesWrittenBy } from "../../../carriers/written-files.js";
import { embeddedFile, sliceOf, splitAssignment } from "../../../model/word.js";
import { type DocumentReader, readAws } from "./aws.js";
import { PLATFORM_KEY } from "../detect.js";
import { findIn } from "./find.js";
import { Found } from "./found.js";
import { readGcloud } from "./gcloud.js";
import { documentsOf } from "./tree.js";

export function read({ commands }: ScriptInput, context: ReadContext): Outcome {
  const found = new Found(context);
  const written = filesWrittenBy(commands).flatMap((one) => (one.kind === "source" ? one.file : []));
  const documentIn: DocumentReader = (word) => {
    const prefix = /^(file:\/\/|@)/.exec(word.text)?.[0];
    if (!prefix) return /^\s*[{[]/.test(word.text) ? documentsOf(embeddedFile(word))[0] : undefined;
    const path = sliceOf(word, prefix.length);
    const own = written.filter(({ name }) => name === path.text.replace(/.*\//, ""));
    const file = own.length > 0 ? own.length === 1 && own[0] : context.load(path);
    if (file) found.parts.push(file);
    return file ? documentsOf(file)[0] : undefined;
  };
  for (const command of commands) {
    const { program, args, input } = command;
    if (program === "aws") readAws(command, documentIn, found);
    else if (program === "gcloud") readGcloud(command, found);
    else {
      // JSON for the API, as `databricks` and `curl` take it. A here-document that becomes a file is read as one.
      const isFile = written.some(({ text }) => text === input?.text);
      for (const word of isFile ? [] : [...args, ...(input ? [input] : [])]) {
        const value = (word.text.startsWith("--") && splitAssignment(word)?.value) || word;
        const node = PLATFORM_KEY.test(value.text) && !value.text.startsWith("@") ? documentIn(value) : undefined;
        if (node) findIn(node, found);
      }
    }
  }
  return found.record() ? { kind: "script" } : undefined;
}
