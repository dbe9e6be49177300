// `cat > spark-defaults.conf <<EOF`, `echo … >> spark-env.sh` and `kubectl apply -f - <<EOF`.
import { append } from "../model/lists.js";
import { textOf } from "../model/source.js";
import { embeddedFile, joinWords, madeWord, partsIn, replaceIn, sliceOf, UNKNOWN, type Word } from "../model/word.js";
import { printedBy } from "../syntax/shell/operators.js";
import type { Command } from "../syntax/shell/script.js";
import type { Carried } from "./input.js";

/** Formats of which some lines mean what they do in the whole file. */
const LINES = /\.(conf|properties|sh)$/;
const DOCUMENT = /\.(ya?ml|json|toml|xml|cfg|sbatch|slurm|pbs)$/;
const BRANCH = /\b(else|elif|fi|done)\b|;;|\|\||^\}/m;

interface WrittenFile {
  name: string;
  /** It may have had lines before the script's first. */
  appended: boolean;
  readonly parts: Word[];
}

/** Tells files apart by their paths, and a temporary one by where it got its name. */
function identify({ text, pieces }: Word): string {
  const last = pieces.at(-1);
  return text.endsWith(UNKNOWN) && last
    ? `${textOf(last.at).replace(/[{}"]/g, "")}${textOf(last.at).includes("mktemp") ? last.at.start : ""}`
    : text.replace(/^\.\//, "");
}

/** What a command prints, if it only prints what it is given. Scripts count on an `echo` that reads escapes. */
function printed({ program, args, input, at }: Command): Word | undefined {
  const text = /^(cat|echo|printf)$/.test(program ?? "") ? printedBy(program, args, input, at) : undefined;
  return text && program === "echo" ? replaceIn(text, /\\[nt]/g, ([escape]) => (escape === "\\n" ? "\n" : " ")) : text;
}

/** The paths that a command applies to a cluster; "-" is its standard input. */
function appliedBy({ program, args }: Command): Word[] {
  if (!/^(kubectl|oc|eksctl)$/.test(program ?? "") || !args.some(({ text }) => /^(apply|create|replace)$/.test(text)))
    return [];
  return args.flatMap((word, index) => {
    const flag = /^(-f|--filename|--config-file)=?/.exec(word.text)?.[0];
    return !flag ? [] : flag === word.text ? (args[index + 1] ?? []) : sliceOf(word, flag.length);
  });
}

/** Whether two writes follow each other whenever either runs. */
function areInTurn(first: Word, second: Word): boolean {
  const [{ file, end }, { start }] = [first.at, second.at];
  return file === second.at.file && end <= start && start - end < 2000 && !BRANCH.test(file.text.slice(end, start));
}

/** The texts that a file of lines may have. Where branches write the same key, each of them gets a text of its own. */
function versionsOf(parts: readonly Word[]): Word[][] {
  const stretches = new Map<string, number[]>();
  let stretch = 0;
  const lines = parts.flatMap((part, index) => {
    const before = parts[index - 1];
    if (before && !areInTurn(before, part)) stretch++;
    // A script's own lines may repeat, and only its assignments exclude each other.
    return partsIn(part, /[^\n]*\n|[^\n]+/g).map((line) => {
      const key = /^\s*(?:export\s+)?(\w+(?==)|\w+\.[\w.-]+)/.exec(line.text)?.[1] ?? "";
      if (key && stretches.get(key)?.at(-1) !== stretch) append(stretches, key, stretch);
      return { line, key, stretch };
    });
  });
  const count = Math.min(
    8,
    [...stretches.values()].reduce((most, { length }) => Math.max(most, length), 1),
  );
  return Array.from({ length: count }, (_, version) =>
    lines.flatMap(({ line, key, stretch: own }) => {
      const all = stretches.get(key) ?? [own];
      return (all[version] ?? all.at(-1)) === own ? line : [];
    }),
  );
}

function sourcesOf({ name, appended, parts }: WrittenFile): Carried[] {
  const [first] = parts;
  const isWhole = !appended && parts.every((part, index) => areInTurn(parts[index - 1] ?? part, part) || index === 0);
  // What branches add to a document may exclude each other, so it is read up to the first of them.
  const sure = isWhole
    ? parts
    : parts.slice(
        0,
        parts.findIndex((part, index) => index > 0 && !areInTurn(parts[index - 1] ?? part, part)),
      );
  const versions = LINES.test(name) ? versionsOf(parts) : DOCUMENT.test(name) && !appended ? [sure] : [];
  return versions.flatMap((lines): Carried | [] => {
    const text = first && joinWords(lines, "", first.at);
    // A line that is wholly unknown may hold any part of a document.
    if (!text || (DOCUMENT.test(name) && (/^\s*\ufffc\s*$/m.test(text.text) || !text.text.trim().includes("\n"))))
      return [];
    const file = { ...embeddedFile(text), name: name.replaceAll(UNKNOWN, "_"), appended };
    return { kind: "source", file, format: name.slice(name.lastIndexOf(".") + 1), walked: true };
  });
}

/** The settings files, scripts and manifests that commands write, as sources. */
export function filesWrittenBy(commands: readonly Command[]): Carried[] {
  const files: WrittenFile[] = [];
  const open = new Map<string, WrittenFile>();
  commands.forEach((command, index) => {
    const { program, args, output, input } = command;
    const before = commands[index - 1];
    const piped = before?.redirected && !before.output ? before : undefined;
    const given = input ?? (piped && printed(piped));
    for (const path of appliedBy(command)) {
      const name = `${program === "eksctl" ? program : "kubectl"}.yaml`;
      const source = path.text === "-" && piped?.program === "cat" ? (piped.args[0] ?? path) : path;
      const file = open.get(identify(source));
      if (path.text === "-" && given) files.push({ name, appended: false, parts: [given] });
      else if (file) Object.assign(file, { appended: false, name: DOCUMENT.test(file.name) ? file.name : name });
    }
    const target = program === "tee" ? args.find(({ text }) => !text.startsWith("-")) : output?.path;
    const text = program === "tee" ? given : printed(command);
    if (!target || !text) return;
    const appends =
      program === "tee"
        ? args.some((word) => /^(-a|--append)$/.test(word.text))
        : output?.appends === true || output === before?.output;
    const line = input && !text.text.endsWith("\n") ? joinWords([text, madeWord("\n", text.at)], "", text.at) : text;
    const file = appends ? open.get(identify(target)) : undefined;
    if (file) return void file.parts.push(line);
    const made = { name: target.text.slice(target.text.lastIndexOf("/") + 1), appended: appends, parts: [line] };
    files.push(made);
    open.set(identify(target), made);
  });
  return files.flatMap(sourcesOf);
}
