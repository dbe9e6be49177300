import { printable } from "./terminal.js";

/** A unified diff that `git apply` and `patch -p1` take. `forTerminal` spells out control characters. */
export async function diffReport(
  changes: readonly { path: string; before: string; after: string }[],
  forTerminal: boolean,
): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const patch = changes
    .map(({ path, before, after }) =>
      createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, options),
    )
    .join("");
  return forTerminal ? patch.replace(/\r\n/g, "\n").replace(/[^\n\t]+/g, printable) : patch;
}
