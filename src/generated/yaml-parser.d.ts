// The build compiles yaml-parser.js from the `yaml` package; see scripts/yaml-parser.js.
import type { CST } from "yaml";

export class Parser {
  /** Gets each top-level token. */
  emit: (token: CST.Token) => void;
  readonly offset: number;
  readonly stack: readonly CST.Token[];
  next(lexeme: string): void;
  end(): void;
}
