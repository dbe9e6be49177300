import { baseName } from "../../model/source.js";
import { holds } from "../../syntax/clues.js";
import type { Source } from "../input.js";

export function mayBeCompose({ file }: Pick<Source, "file">): boolean {
  return (
    (holds(file.text, "services") && /^["']?services["']?[ \t]*:/m.test(file.text)) ||
    (file.path.includes("compose") && /^(docker-compose|compose\.(override\.)?ya?ml$)/.test(baseName(file)))
  );
}

/** Whether its services may get their settings from other files, or spell them in a way that a reader's look misses. */
export function drawsOnOthers({ file: { text, path } }: Source): boolean {
  return (
    /\b(env_file|extends|include|build|entrypoint|command)["']?[ \t]*:/.test(text) ||
    text.includes("${") ||
    /compose[.-]\w+\.\w+$/.test(path)
  );
}
