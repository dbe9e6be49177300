// The link between a Compose service and the Dockerfile of its image.
import { posix } from "node:path";
import type { SourceFile } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { scalarValue } from "../../value/node.js";
import type { Start } from "../docker/container.js";
import type { ReadContext } from "../reader.js";
import { loadBeside } from "../referred.js";
import { mayBeCompose } from "./detect.js";
import { type Service, servicesOf, valueAt } from "./services.js";

function textAt(service: Service, ...path: readonly string[]): string | undefined {
  const value = scalarValue(valueAt(service, ...path));
  return typeof value === "string" ? value : undefined;
}

/** The service whose `build` makes a service's image: itself, or another that names the same image. */
export function builderOf(service: Service, all: readonly Service[]): Service | undefined {
  if (valueAt(service, "build")) return service;
  const image = textAt(service, "image");
  return image ? all.find((one) => valueAt(one, "build") && textAt(one, "image") === image) : undefined;
}

export function dockerfileOf(builder: Service, context: ReadContext): SourceFile | undefined {
  const at = valueAt(builder, "build");
  const folder = textAt(builder, "build", "context") ?? ".";
  const path = posix.join(folder, textAt(builder, "build", "dockerfile") ?? "Dockerfile");
  return at && loadBeside(madeWord(path, at), context);
}

export function targetOf(builder: Service): string | undefined {
  return textAt(builder, "build", "target")?.toLowerCase();
}

/** Whether some Compose service builds a stage of the Dockerfile being read, and runs the command that it states. */
export function startsAsBuilt(stage: Start & { name?: string }, isLast: boolean, context: ReadContext): boolean {
  if (!stage.command && !stage.entrypoint) return false;
  const files = context.search("build:").filter((file) => /\.ya?ml$/.test(file.path) && mayBeCompose({ file }));
  return files.some((file) => {
    const { services } = servicesOf(file, context);
    return services.some((service) => {
      const builder = builderOf(service, services);
      if (!builder || valueAt(service, "entrypoint") || (valueAt(service, "command") && !stage.entrypoint))
        return false;
      const target = targetOf(builder);
      const isStage = target === undefined ? isLast : target === stage.name;
      return isStage && dockerfileOf(builder, context)?.absolutePath === context.file.absolutePath;
    });
  });
}
