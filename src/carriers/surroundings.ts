// What scripts, Compose files, Dockerfiles and Makefiles take from the rest of their project.
import { CAVEAT } from "../model/caveat.js";
import { markIndirect } from "../model/indirect.js";
import { baseName, inFile, type SourceFile, type Span, spanOf } from "../model/source.js";
import type { Word } from "../model/word.js";
import type { Surroundings } from "../syntax/shell/script.js";
import { isSetInProject } from "./variables.js";
import type { StepContext } from "./reader.js";
import { loadPart } from "./referred.js";

/** Batch systems, launchers and pipelines set these. */
const SET_OUTSIDE = /^(SLURM|PBS|LSB|SGE|OMPI|PMI|JOB|CI|GITHUB|KUBERNETES)_|^(NSLOTS|NCPUS|CUDA_VISIBLE_DEVICES)$/;
/** Each question reads the whole project, so it is asked only of what may be an amount, a master or options. */
const MAY_MATTER = /^-?[\d.]+ ?[a-z]{0,3}$|=|^(--|local|yarn|client$|cluster$|true$|false$|\{)/i;
const NO_SETTING = /PORT|VERSION|_VER$|TAG|[UG]ID$|PASS|USER|TIMEOUT|RETR|SEED|DEBUG|VERBOSE|LOG/i;
/** Whoever sets such a variable names the same program in another place. */
const PROGRAM = /^(\S*\/)?((docker|podman)([- ]compose)?|python[\d.]*|kubectl)$/;
const CONTAINERS_FILE = /dockerfile|containerfile|(compose|stack).*\.ya?ml$/i;

/** The text that a finding about a value may point at: its whole word, and the flag or key before that. */
function withKey({ file, start, end }: Span): Span {
  const from = Math.max(0, start - 300);
  const before = /(?:(?<!\S)(?:\[?["']?--?\w\S*|\S+:|ENV \S+)[\s\\]+(?:- +)?)?\S*$/.exec(file.text.slice(from, start));
  const after = /^\S*/.exec(file.text.slice(end, end + 300));
  return spanOf(file, from + (before?.index ?? 0), end + (after?.[0].length ?? 0));
}

export class ProjectSurroundings implements Surroundings {
  /** By file and offset: the conditions under which the text there is a variable's value. */
  private readonly assumed = new Map<SourceFile, Map<number, string>>();

  /** `onHost`: the variables are those of the machine that starts containers, which no container's settings reach. */
  constructor(
    private readonly context: StepContext,
    private readonly onHost = false,
  ) {}

  load(path: Word): SourceFile | undefined {
    return loadPart(path, this.context);
  }

  /** Whether something in the project sets a variable, other than the statement `at` and those that hand it on. */
  setsElsewhere(name: string, at: Span): boolean {
    if (!/^\w+$/.test(name) || SET_OUTSIDE.test(name)) return true;
    const own = inFile(at);
    const handsOn = new RegExp(
      String.raw`\b${name}["']?[ \t]*[:=][ \t]*["']?\$[{(]?${name}\b|\bARG +${name}\s*$|\bENV +${name} +\$\{?${name}\b`,
      "gm",
    );
    const others = (file: SourceFile): SourceFile[] => {
      if (this.onHost && CONTAINERS_FILE.test(baseName(file))) return [];
      if (file.path !== own.file.path) return [file];
      return [{ ...file, text: `${file.text.slice(0, own.start)}\${${name}}${file.text.slice(own.end)}` }];
    };
    return isSetInProject(name, (text) => this.context.search(text).flatMap(others), handsOn);
  }

  isReplaced(name: string, file: SourceFile): boolean {
    const setting = new RegExp(String.raw`(^|[\s;])${name}=`);
    const sources = (line: string): boolean => /(^|\s)(source|\.) /.test(line) && line.includes(baseName(file));
    return this.context
      .search(baseName(file))
      .some(({ path, text }) => path !== file.path && setting.test(text) && text.split("\n").some(sources));
  }

  defaultOf(name: string, fallback: Word, at: Span): Word | undefined {
    const { isEngineWord } = this.context.vocabulary;
    if (PROGRAM.test(fallback.text) || isEngineWord("programs", fallback.text.replace(/^\S*\//, ""))) return fallback;
    const mayMatter = MAY_MATTER.test(fallback.text) || isEngineWord("targets", fallback.text);
    if (NO_SETTING.test(name) || !mayMatter || this.setsElsewhere(name, at)) return undefined;
    this.assume(fallback, `if ${name} is not set`);
    return fallback;
  }

  /** Lowers what is found in a value, and wherever it is used, to a warning that states a condition. */
  assume(value: Word, condition: string): void {
    for (const { at } of value.pieces) this.mark(at, condition);
  }

  used(value: Word, at: Span): void {
    for (const piece of value.pieces) markIndirect(piece.at);
    const condition = this.conditionOn(value);
    if (condition) this.mark(at, condition);
  }

  isAssumed(value: Word): boolean {
    return this.conditionOn(value) !== undefined;
  }

  private conditionOn({ pieces }: Word): string | undefined {
    for (const { at } of pieces) {
      const offsets = this.assumed.get(at.file);
      for (let offset = at.start; offsets && offset < Math.min(at.end, at.start + 200); offset++)
        if (offsets.has(offset)) return offsets.get(offset);
    }
    return undefined;
  }

  private mark(at: Span, condition: string): void {
    const offsets = this.assumed.get(at.file) ?? new Map<number, string>();
    this.assumed.set(at.file, offsets);
    if (offsets.has(at.start) && offsets.has(at.end - 1)) return;
    for (let offset = at.start; offset < at.end; offset++) offsets.set(offset, condition);
    this.context.record(CAVEAT, { within: withKey(at), effect: "warning", condition });
  }
}
