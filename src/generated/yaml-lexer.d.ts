// The build compiles yaml-lexer.js from the `yaml` package; see scripts/yaml-parser.js.
export class Lexer {
  /** Gets each lexeme, before the next is looked for. */
  emit: (lexeme: string) => void;
  /** How many brackets are open. */
  readonly flowLevel: number;
  /** The least indent that it accepts on the next line. */
  indentNext: number;
  lex(text: string): void;
}
