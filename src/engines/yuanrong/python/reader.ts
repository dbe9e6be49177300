import { baseName, lineOf, type Span } from "../../../model/source.js";
import { PYTHON_EXTENSIONS } from "../../../syntax/python/module.js";
import { isNamed } from "../../../syntax/python/names.js";
import { parsePython } from "../../../syntax/python/parse.js";
import type { Outcome, ReadContext, Reader, RequestBody } from "../../engine.js";
import { bodyOf, ENGINE, readDemand } from "../demand.js";
import { readGroup } from "./groups.js";
import { optionDemands } from "./options.js";

const HINT = /InvokeOptions|FunctionGroupOptions|create_resource_group|\.custom_resources/;

async function read(context: ReadContext): Promise<Outcome> {
  const module = await context.parse(parsePython);
  if ("skipped" in module) return module;
  const found: { at: Span; body: RequestBody }[] = [];
  for (const demand of optionDemands(module))
    found.push({ at: demand.at, body: bodyOf([readDemand(demand, context)]) });
  for (const call of module.calls) {
    const body = isNamed(call.callee, /^yr\.(apis\.)?create_resource_group$/) && readGroup(module, call, context);
    if (body) found.push({ at: call.callee, body });
  }
  for (const { at, body } of found.sort((a, b) => a.at.start - b.at.start)) {
    const name = `${baseName(context.file)}:${lineOf(at)}`;
    context.addRequest({ name, at, engine: ENGINE, replicas: 1, independent: true, ...body });
  }
  return found.length > 0 ? { kind: "python" } : undefined;
}

export const pythonReader: Reader = {
  extensions: PYTHON_EXTENSIONS,
  shared: true,
  read: (context) => (HINT.test(context.file.text) && /\byr\b/.test(context.file.text) ? read(context) : undefined),
};
