import { dirname } from "node:path";
import type { JoinContext, Launches, Step } from "../carriers/plugin.js";
import type { Outcome, StepContext, Vocabulary } from "../carriers/reader.js";
import { isEngineWord } from "../engines/registry.js";
import { LISTS_BY_TOPIC } from "../generated/rule-index.js";
import { type FactIndex, indexFacts, INPUT, POOL, REQUEST, SUPERSEDED } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import type { Graph } from "../model/graph.js";
import { memoized } from "../model/lists.js";
import type { SourceFile, Span } from "../model/source.js";
import type { Fact, Topic } from "../model/topic.js";
import type { Version, Versioned } from "../model/version.js";
import type { Word } from "../model/word.js";
import { type Checked, createRunner } from "../rules/runner.js";
import type { FileSystem } from "../workspace/file-system.js";
import { type Folders, type Loader, type nameLister, pathsMeantBy } from "../workspace/files.js";
import type { TextSearch } from "../workspace/project-text.js";
import { pinnedVersion } from "../workspace/versions.js";
import { RULE_LISTS } from "./plugins.js";
import type { Settings } from "./settings.js";

export const runRules = createRunner(async (topic) => {
  const places = LISTS_BY_TOPIC[topic.name] ?? [];
  const lists = await Promise.all(places.flatMap((place) => RULE_LISTS[place]?.load() ?? []));
  const rules = lists.flatMap(({ RULES }) => RULES);
  if (!topic.rule) return rules.filter(({ on }) => [on].flat().includes(topic));
  const rule = rules.find(({ id }) => id === topic.rule);
  if (!rule) throw new Error(`a table names the rule "${topic.rule}", which does not exist`);
  return [{ ...rule, check: (problem: Problem) => [problem] }];
});

/** What the steps of one run have in common. */
export interface Run {
  readonly settings: Settings;
  readonly folders: Folders;
  readonly fs: FileSystem;
  readonly load: Loader;
  readonly namesNear: ReturnType<typeof nameLister>;
  /** The resources that its pools offer, once they are known. */
  readonly offered?: ReadonlySet<string>;
  readonly search: TextSearch;
  /** Once the files are read, if any of them launches or imports another. */
  readonly graph?: Graph &
    Launches & {
      /** The launches whose options configure the file at a path. */
      readonly launchesAt: (path: string) => readonly { readonly at: Span }[];
    };
  /** Is shown all that parsers and carriers yield, in a run that tries fixes. */
  readonly onInput?: (input: unknown) => void;
}

/** What one step yields. It holds until the step's input changes, or a file that it depends on. */
export interface StepResult extends Checked {
  /** The absolute paths of the other files that it looked for, found or not. */
  readonly dependsOn: readonly string[];
  /** The texts that it searched the whole project for. */
  readonly searchedFor?: readonly string[];
}

/** What one file yields by itself. Its pools, requests and gaps are among its facts. */
export interface FileResult extends StepResult {
  readonly outcome: Outcome;
  /** The names of the files that it may launch. */
  readonly mentions?: readonly string[];
}

const NO_NAMES: ReadonlySet<string> = new Set();

/** Takes down the facts of one step: reading a file, or one plugin's part in a cluster. */
export class Recording implements StepContext {
  private readonly recorded: Fact[] = [];
  private readonly dependsOn: string[] = [];

  private searchedFor: string[] | undefined;

  constructor(private readonly run: Run) {}

  get vocabulary(): Vocabulary {
    return { extraKeys: this.run.settings.config.extraKeys, offered: this.run.offered ?? NO_NAMES, isEngineWord };
  }

  record<Subject>(topic: Topic<Subject>, subject: Subject): Fact {
    const fact = { topic, subject };
    if (topic === INPUT) this.run.onInput?.(subject);
    else this.recorded.push(fact);
    return fact;
  }

  readonly open: Loader = (absolutePath) => {
    this.dependsOn.push(absolutePath);
    return this.run.load(absolutePath);
  };

  load(path: Word): SourceFile | undefined {
    for (const absolutePath of pathsMeantBy(path)) {
      const file = this.open(absolutePath);
      if (file) return file;
    }
    return undefined;
  }

  foldersWith(names: readonly string[], { absolutePath }: SourceFile): string[] {
    const near = this.run.namesNear(dirname(absolutePath));
    return near.flatMap(([folder, held]) => (names.some((name) => held.has(name)) ? folder : []));
  }

  search(text: string): readonly SourceFile[] {
    (this.searchedFor ??= []).push(text);
    return this.run.search.holding(text);
  }

  versionOf(engine: Versioned, file: SourceFile, stated?: Version): Version | undefined {
    return this.run.settings.config.versions.get(engine.engine) ?? stated ?? pinnedVersion(engine, file, this.open);
  }

  isEnabled(rule: string, file: SourceFile): boolean {
    return this.run.settings.levelOf(rule, file) !== "off";
  }

  /** Ends the step, and runs the rules on what it recorded. A step that read a file says what that was. */
  async finish(outcome?: Outcome): Promise<FileResult> {
    const { facts, findings } = await runRules(this.recorded);
    return { facts, findings, dependsOn: this.dependsOn, searchedFor: this.searchedFor, outcome };
  }
}

const loaded = new Map<() => unknown, unknown>();

/** Loads a plugin's code once, however many files need it. */
export function once<Code>(load: () => Promise<Code>): Promise<Code> {
  if (!loaded.has(load)) loaded.set(load, load());
  return loaded.get(load) as Promise<Code>;
}

/** The facts of one index that a later one does not supersede, and then that one's. */
function joinIndexes(first: FactIndex, second: FactIndex): FactIndex {
  const superseded = new Set<unknown>(second(SUPERSEDED));
  return memoized((topic: Topic<unknown>) => {
    const isReplaceable = superseded.size > 0 && (topic === POOL || topic === REQUEST);
    const kept = isReplaceable ? first(topic).filter((subject) => !superseded.has(subject)) : first(topic);
    return second(topic).length > 0 ? kept.concat(second(topic)) : kept;
  }) as FactIndex;
}

/** What each step last read, and what it made of that. */
export type LastRuns = Map<
  object,
  { readonly read: Map<Topic<unknown>, readonly unknown[]>; readonly result: StepResult }
>;

function areSame(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Runs each step that has something new to work on, and lets it see what those before it found. */
export async function runSteps<Context extends JoinContext>(
  steps: readonly Step<Context>[],
  known: FactIndex,
  contextOf: (recording: Recording, facts: FactIndex) => Context,
  run: Run,
  last: LastRuns = new Map(),
): Promise<StepResult[]> {
  const results: StepResult[] = [];
  let facts = known;
  for (const { on, load } of steps) {
    if (on.every((topic) => facts(topic).length === 0)) continue;
    const [step, given] = [await once(load), facts];
    let done = last.get(load);
    if (!done || ![...done.read].every(([topic, subjects]) => areSame(subjects, given(topic)))) {
      const [recording, read] = [new Recording(run), new Map<Topic<unknown>, readonly unknown[]>()];
      const noting: FactIndex = (topic) => {
        read.set(topic, given(topic));
        return given(topic);
      };
      await step(contextOf(recording, noting));
      last.set(load, (done = { read, result: await recording.finish() }));
    }
    const { result } = done;
    results.push(result);
    if (result.facts.length > 0) facts = joinIndexes(facts, indexFacts([result]));
  }
  return results;
}
