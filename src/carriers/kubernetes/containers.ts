import { textOf } from "../../model/source.js";
import { replaceIn, UNKNOWN, unknownWord, type Word, wordAt } from "../../model/word.js";
import { parseArgumentList } from "../../syntax/shell/parse.js";
import type { Command, Environment, Variable } from "../../syntax/shell/script.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, stringAt } from "../../value/node.js";
import { hasHole, knownWord, textAt } from "../templates/unknowns.js";
import { containersOf, type KubeObject } from "./objects.js";

/** Variables may refer to each other, so their lengths could double at every step. */
const LONGEST_VALUE = 1000;

/** The kubelet fills in `$(NAME)` from the container's variables; `$$` is a dollar sign. */
function expand(node: Node, environment: Environment): Word {
  if (hasHole(node)) return unknownWord(node, true);
  const isText = node.kind === "scalar" && node.value !== null;
  const word = knownWord(node) ?? (isText ? wordAt(textOf(node), node) : unknownWord(node));
  return replaceIn(word, /\$\$|\$\(([\w.-]{1,200})\)|\ufffc{2,}/g, ([match, name]) => {
    if (name === undefined) return match.charAt(0);
    const text = environment.get(name)?.value.text;
    return text !== undefined && text.length <= LONGEST_VALUE ? text : UNKNOWN;
  });
}

/** No shell fills in `${NAME}` or `$NAME` here, so it is left for a template, `envsubst` or the image's entry point. */
function withoutPlaceholders(word: Word): Word {
  return replaceIn(word, /\$?\{\{[^{}]{0,200}\}\}|\$\{[^{}]{0,200}\}|\$[A-Za-z_]\w*/g, () => UNKNOWN);
}

/** `objects` may hold the ConfigMaps that it takes variables from. */
export function readEnvironment(container: Node, objects: readonly KubeObject[] = []): Environment {
  const environment = new Map<string, Variable>();
  const dataOf = (reference: Node | undefined): Node | undefined => {
    const isMeant = ({ kind, name }: KubeObject): boolean =>
      kind === "ConfigMap" && name === stringAt(reference, "name");
    return reference && nodeAt(objects.find(isMeant)?.node, "data");
  };
  const set = (name: string, at: Node, value: Word): void => void environment.set(name, { name, at, value });
  for (const source of itemsOf(nodeAt(container, "envFrom")))
    for (const { name, key, value } of entriesOf(dataOf(nodeAt(source, "configMapRef"))))
      set((stringAt(source, "prefix") ?? "") + name, key, withoutPlaceholders(expand(value, new Map())));
  for (const item of itemsOf(nodeAt(container, "env"))) {
    const [name, at] = [stringAt(item, "name"), nodeAt(item, "name")];
    const reference = nodeAt(item, "valueFrom", "configMapKeyRef");
    const value = nodeAt(item, "value") ?? nodeAt(dataOf(reference), stringAt(reference, "key") ?? "");
    if (name === undefined || !at) continue;
    const source = entryAt(item, "valueFrom")?.key ?? at;
    set(name, at, value ? withoutPlaceholders(expand(value, environment)) : unknownWord(source));
  }
  return environment;
}

/** The items of `command` and `args`, as written. */
export function argumentNodes(container: Node): readonly Node[] {
  return [nodeAt(container, "command"), nodeAt(container, "args")].flatMap((list) =>
    list?.kind === "unknown" && hasHole(list) ? list : itemsOf(list),
  );
}

/** An image's own start-up script, which ends by running its arguments, as `prepare.sh` of the Dask image does. */
const ENTRY_POINT = /\.sh$|entrypoint|init$/;

async function parseCommands(words: readonly Word[], environment: Environment): Promise<readonly Command[]> {
  const script = await parseArgumentList(words, environment);
  return "commands" in script ? script.commands : [];
}

/** A command that a pod runs. `inLoop`, `inFunction` and `inCondition` also hold if they do for its entry point. */
export interface ContainerCommand {
  readonly container: Node;
  readonly command: Command;
  /** A shell splits its arguments. */
  readonly scripted: boolean;
}

export async function readCommands(
  container: Node,
  environment = readEnvironment(container),
): Promise<ContainerCommand[]> {
  const found: ContainerCommand[] = [];
  const words = argumentNodes(container).map((node) => expand(node, environment));
  for (const outer of await parseCommands(words, environment)) {
    const passesOn = ENTRY_POINT.test(outer.program ?? "");
    const args = outer.args[0]?.text === "--" ? outer.args.slice(1) : outer.args;
    for (const inner of passesOn ? await parseCommands(args, outer.environment) : [outer]) {
      const scripted = [...outer.wrappers, ...inner.wrappers].some((wrapper) => wrapper.endsWith("sh"));
      const command = {
        ...inner,
        args: scripted ? inner.args : inner.args.map(withoutPlaceholders),
        inLoop: outer.inLoop || inner.inLoop,
        inFunction: outer.inFunction || inner.inFunction,
        inCondition: outer.inCondition || inner.inCondition,
      };
      found.push({ container, command, scripted });
    }
  }
  return found;
}

/**
 * What the containers and init containers of a pod run, directly or through wrappers and `sh -c`. Only the command
 * lines that have the text `mention` in them are parsed.
 */
export async function podCommands(spec: Node | undefined, mention: string): Promise<ContainerCommand[]> {
  const mentions = (node: Node): boolean => textAt(node)?.includes(mention) === true;
  const containers = containersOf(spec).filter((container) => argumentNodes(container).some(mentions));
  return (await Promise.all(containers.map((one) => readCommands(one)))).flat();
}
