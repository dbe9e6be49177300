import { DockerfileParser, type Instruction, JSONInstruction, Run } from "dockerfile-ast";
import { lineSpan, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { replaceIn, type Word, verbatimWord, wordAt } from "../../model/word.js";

type Range = ReturnType<Instruction["getRange"]>;

/** One instruction of a Dockerfile. */
export interface Step {
  /** In capitals. */
  readonly keyword: string;
  readonly at: Span;
  /** Its arguments on one line, without flags, continuations and comments. A RUN has its here-documents. */
  readonly text: Word;
  /** Its arguments, if they are a JSON list. */
  readonly list: readonly Word[] | undefined;
}

function isJsonList(text: string): boolean {
  try {
    const list: unknown = JSON.parse(text);
    return Array.isArray(list) && list.every((item) => typeof item === "string");
  } catch {
    return false;
  }
}

export function stepsOf(file: SourceFile): Step[] {
  const offset = ({ line, character }: Range["start"]): number => lineSpan(file, line + 1).start + character;
  const spanAt = ({ start, end }: Range): Span => spanOf(file, offset(start), offset(end));

  const dockerfile = DockerfileParser.parse(file.text);
  // Comment lines and empty lines inside an instruction are removed, however they are indented.
  const continuation = new RegExp(
    String.raw`[${dockerfile.getEscapeCharacter().repeat(2)}][ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*`,
    "g",
  );

  function argumentsOf(instruction: Instruction): Word {
    const whole = spanAt(instruction.getRange());
    const [heredoc] = instruction instanceof Run ? instruction.getHeredocs() : [];
    const start = spanAt(instruction.getInstructionRange()).end;
    const all = { ...verbatimWord(spanOf(file, start, whole.end)), at: whole };
    const text = replaceIn(
      heredoc ? all : replaceIn(all, continuation, () => ""),
      /^\s*(--[a-z-]+=\S*\s+)*/g,
      () => "",
    );
    // A here-document by itself is the script.
    const content = text.text.startsWith("<<") ? heredoc?.getContentRange() : undefined;
    return content ? verbatimWord(spanAt(content)) : text;
  }

  return dockerfile.getInstructions().map((instruction) => {
    const text = argumentsOf(instruction);
    const strings = instruction instanceof JSONInstruction && isJsonList(text.text) && instruction.getJSONStrings();
    const values = strings ? (JSON.parse(text.text) as string[]) : undefined;
    const placeOf = (index: number): Span => (strings && strings[index] ? spanAt(strings[index].getRange()) : text.at);
    const list = values?.map((value, index) => wordAt(value, placeOf(index)));
    return { keyword: instruction.getKeyword(), at: spanAt(instruction.getRange()), text, list };
  });
}
