// `docker run`, `docker exec` and their kin.
import { textOf } from "../../model/source.js";
import { madeWord, sliceOf, splitAssignment, unknownWord, type Word } from "../../model/word.js";
import { parseEnvFile } from "../dotenv.js";
import type { Option } from "./options.js";
import type { Environment, StartedContainer, Surroundings, Variable } from "./script.js";
import { splitWords } from "./options.js";

const CLIENT = /^(docker|podman|nerdctl|nvidia-docker|(docker|podman)-compose)$/;
/** Every other option takes a value. */
const SWITCH = new RegExp(
  "^(-[ditPqTD]+|--(detach|interactive|tty|rm|init|privileged|read-only|publish-all|no-.*|oom-kill-disable|sig-proxy|" +
    "quiet.*|service-ports|use-.*|build|remove-orphans|replace|disable-.*|with-registry-auth|compatibility|dry-run|" +
    "verbose|debug|tls|tlsverify|env-host|help))$",
);
/** An image's own start-up script, which ends by running its arguments, as `prepare.sh` of the Dask image does. */
const ENTRY_POINT = /(entry-?_?point[^/]*|\/prepare\.sh|dumb-init|wait-for[^/]*)$/;
const PROGRAM = /^[\w./][\w./-]*$/;
const IMAGE = /^(?![./~])(?!.*(\.(sh|py)$|\bs?bin\/))[^\s=]*[/:][^\s=]*$/;

/** The words that a container runs. `entrypoint` is undefined if it is the image's own, which cannot be seen. */
export function startWords(entrypoint: readonly Word[] | undefined, command: readonly Word[]): readonly Word[] {
  const [first] = command;
  if (!entrypoint && first && /^-|:/.test(first.text) && !/\s/.test(first.text))
    return /^-l?c$/.test(first.text) ? splitShell(command) : [unknownWord(first.at), ...command];
  const words = [...(entrypoint ?? []), ...command];
  const script = words.findIndex(({ text }) => !/(^|\/)(tini|(ba)?sh|-g|--)$/.test(text));
  const name = words[script]?.text ?? "";
  if (!ENTRY_POINT.test(name) && !(script + 1 === entrypoint?.length && name.endsWith(".sh"))) return words;
  const dashes = words.findIndex(({ text }, index) => index > script && text === "--");
  const rest = words.slice(Math.max(script, dashes) + 1);
  return rest.length > 1 && PROGRAM.test(rest[0]?.text ?? "") ? rest : words;
}

/** Only a shell takes `-c` first. */
function splitShell(command: readonly Word[]): Word[] {
  return command.flatMap((word, index) => (index > 0 ? word : [madeWord("sh", word.at), word]));
}

/** A word that cannot be read is either the image or further options. */
function isImage(word: Word, next: Word | undefined): boolean {
  if (!word.spreads || !next || /image|img|tag|repo|container|\bname\b/i.test(textOf(word.at))) return true;
  return !next.spreads && !next.text.startsWith("-") && !IMAGE.test(next.text);
}

/** The options from `index` on, up to the first operand. */
function scan(words: readonly Word[], index: number): { options: Option[]; hidden: boolean; operand: number } {
  const options: Option[] = [];
  let hidden = false;
  for (let word; (word = words[index]); index++) {
    const { text } = word;
    if (!text.startsWith("-")) {
      if (isImage(word, words[index + 1])) break;
      hidden = true;
      continue;
    }
    // `-m4g`, `-eA=1` and `-itv a:b`
    const short = /^-[ditPqT]*([a-zA-Z])=?/.exec(text);
    const joined = short
      ? text.length > short[0].length && sliceOf(word, short[0].length)
      : splitAssignment(word)?.value;
    const name = short ? `-${short[1]}` : text.replace(/=[^]*/, "");
    options.push({ name, flag: word, index, value: joined || (SWITCH.test(name) ? undefined : words[++index]) });
  }
  return { options, hidden, operand: index };
}

function environmentOf(
  options: readonly Option[],
  outer: Environment,
  surroundings: Surroundings | undefined,
): { environment: Environment; unread: boolean } {
  const valuesOf = (names: RegExp): Word[] => options.flatMap(({ name, value }) => (names.test(name) && value) || []);
  const files = valuesOf(/^--env-(from-)?file$/).map((path) => surroundings?.load(path));
  const environment = new Map<string, Variable>();
  let unread = files.includes(undefined);
  for (const word of [...files.flatMap((file) => (file ? parseEnvFile(file) : [])), ...valuesOf(/^(-e|--env)$/)]) {
    const { name, value } = splitAssignment(word) ?? { name: word, value: outer.get(word.text)?.value };
    if (name.value === undefined) unread = true;
    else environment.set(name.text, { name: name.text, at: name.at, value: value ?? unknownWord(name.at) });
  }
  return { environment, unread };
}

interface InContainer {
  /** Empty if it runs its image's own command. */
  readonly words: readonly Word[];
  readonly environment: Environment;
  /** Undefined if the container is running already, or is defined in a Compose file. */
  readonly container?: StartedContainer;
}

/** What a container client is asked to run; undefined if the command is something else. */
export function inContainer(
  program: string | undefined,
  words: readonly Word[],
  outer: Environment,
  surroundings: Surroundings | undefined,
): InContainer | undefined {
  const [client] = words;
  const written = program === undefined && client?.spreads ? textOf(client.at) : "";
  if (!client || !(CLIENT.test(program ?? "") || /docker|compose|podman|\bDC\b/i.test(written))) return undefined;
  let subcommand = program?.endsWith("compose") || /compose|\bDC\b/i.test(written) ? "compose " : "";
  let index = 0;
  do {
    index = scan(words, index + 1).operand;
    subcommand += `${words[index]?.text} `;
  } while (/^(compose|container|service) $/.test(subcommand));
  const starts = /^((container )?(run|create)|service create) $/.test(subcommand);
  if (!starts && !/^((container )?exec|compose (exec|run)) $/.test(subcommand)) return undefined;

  const { options, hidden, operand } = scan(words, index + 1);
  const [image, command] = [words[operand], words.slice(operand + 1)];
  if (!image) return undefined;
  const { environment, unread } = environmentOf(options, outer, surroundings);
  const stated = options.findLast(({ name }) => name === "--entrypoint")?.value;
  const entrypoint = stated && splitWords(stated);
  if (!starts) return { words: [...(entrypoint ?? []), ...command], environment };
  const container = { client, options, image, environment, open: hidden || unread };
  return { words: startWords(entrypoint, command), environment, container };
}
