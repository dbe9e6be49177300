import type { lint } from "../../src/index.js";

export interface GeneratedProgram {
  readonly engine: "dask" | "ray";
  readonly amount: number;
  readonly files: Readonly<Record<string, string>>;
}

export function judgeProgram(
  run: typeof lint,
  cwd: string,
  program: GeneratedProgram,
): Promise<"known" | "unknown" | "wrong" | "absent">;
