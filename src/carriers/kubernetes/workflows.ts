// The steps of Argo Workflows and Tekton tasks, which are containers outside any pod's spec.
import { embeddedFile, replaceIn } from "../../model/word.js";
import { assemble } from "../../syntax/edit.js";
import { entriesOf, itemsOf, mappingOf, type Node, nodeAt, stringAt } from "../../value/node.js";
import type { Carried } from "../input.js";
import { knownWord, textAt } from "../templates/unknowns.js";
import { isInGroup, type KubeObject } from "./objects.js";

/** One container of a workflow. A script's text is its last argument. */
interface Step {
  readonly name: string;
  readonly at: Node;
  readonly container: Node;
}

const SHELL = /(^|[/ ])(ba|da|z|k)?sh\b/;

function findArgoTemplates(object: KubeObject): Node[] {
  if (!isInGroup(object, "argoproj.io")) return [];
  const spec = nodeAt(object.node, "spec", "workflowSpec") ?? nodeAt(object.node, "spec");
  return itemsOf(nodeAt(spec, "templates")).flatMap((template) => {
    const calls = [
      ...itemsOf(nodeAt(template, "steps")).flatMap(itemsOf),
      ...itemsOf(nodeAt(template, "dag", "tasks")),
    ];
    return [template, ...calls.flatMap((call) => nodeAt(call, "inline") ?? [])];
  });
}

function findTektonTasks(object: KubeObject): Node[] {
  const spec = isInGroup(object, "tekton.dev") ? nodeAt(object.node, "spec") : undefined;
  const holders = spec ? [spec, ...itemsOf(nodeAt(spec, "tasks"))] : [];
  return holders.map((holder) => nodeAt(holder, "taskSpec") ?? holder);
}

function interpreterOf(script: Node | undefined): string {
  const [first] = itemsOf(nodeAt(script, "command"));
  return textAt(first) ?? "";
}

/** A container that runs `sh -c` on a text. */
function running(source: Node, container: Node): Node {
  const command = entriesOf(assemble({ command: ["sh", "-c", source] }, source));
  return mappingOf(container, [...entriesOf(container).filter(({ name }) => name !== "args"), ...command], []);
}

export function findSteps(object: KubeObject): Step[] {
  const step = (holder: Node, container: Node): Step => {
    const name = [object.name.replace(/-$/, ""), stringAt(holder, "name") ?? []].flat().join("/");
    return { name, at: nodeAt(holder, "name") ?? holder, container };
  };
  const argo = findArgoTemplates(object).flatMap((template) => {
    const script = nodeAt(template, "script");
    const source = SHELL.test(interpreterOf(script)) ? nodeAt(script, "source") : undefined;
    const main = script && source ? running(source, script) : nodeAt(template, "container");
    const others = [nodeAt(template, "containerSet", "containers"), nodeAt(template, "sidecars")].flatMap(itemsOf);
    return [...(main ? [step(template, main)] : []), ...others.map((container) => step(container, container))];
  });
  const tekton = findTektonTasks(object)
    .flatMap((task) => itemsOf(nodeAt(task, "steps")))
    .map((container) => {
      const source = nodeAt(container, "script");
      const shebang = /^#!.*/.exec(textAt(container, "script") ?? "")?.[0] ?? "sh";
      return step(container, source && SHELL.test(shebang) ? running(source, container) : container);
    });
  return [...argo, ...tekton];
}

function sourceAt(node: Node | undefined, format: string): Carried[] {
  const word = knownWord(node);
  if (!word) return [];
  // In a program, a parameter is most often inside a string, where this is a placeholder too.
  const text = format === "py" ? replaceIn(word, /\{\{(?<!["'].{0,200})[^{}\n]*\}\}/g, () => "parameter") : word;
  return [{ kind: "source", file: embeddedFile(text), format, walked: true }];
}

/** The manifests that an Argo workflow creates, and its Python scripts. A patch holds only what it changes. */
export function extractSources(object: KubeObject): Carried[] {
  return findArgoTemplates(object).flatMap((template) => {
    const [resource, script] = [nodeAt(template, "resource"), nodeAt(template, "script")];
    if (/^(create|apply|replace)$/.test(textAt(resource, "action") ?? ""))
      return sourceAt(nodeAt(resource, "manifest"), "yaml");
    return /python[\d.]*$/.test(interpreterOf(script)) ? sourceAt(nodeAt(script, "source"), "py") : [];
  });
}
