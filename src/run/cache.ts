import { sep } from "node:path";
import type { Candidate, Discovered, Selection } from "../workspace/discover.js";
import type { TextSearch } from "../workspace/project-text.js";
import type { FileResult } from "./step.js";

/** What a run keeps for the next: in an editor, or to try fixes. */
export class RunCache {
  discovered: Discovered | undefined;
  search: TextSearch | undefined;
  private readonly results = new Map<string, { readonly selection: Selection; readonly result: FileResult }>();
  /** Those that rest on other files, by their paths. */
  private readonly dependents = new Map<string, FileResult>();

  resultOf({ absolutePath, selection }: Candidate): FileResult | undefined {
    const kept = this.results.get(absolutePath);
    return kept?.selection === selection ? kept.result : undefined;
  }

  keep({ absolutePath, selection }: Candidate, result: FileResult): void {
    this.results.set(absolutePath, { selection, result });
    if (result.dependsOn.length > 0 || result.searchedFor) this.dependents.set(absolutePath, result);
  }

  /** A copy that lacks the results of some files, and of those that load them. */
  without(paths: Pick<ReadonlySet<string>, "has">): RunCache {
    const copy = Object.assign(new RunCache(), { discovered: this.discovered });
    for (const [path, kept] of this.results)
      if (!paths.has(path) && !kept.result.dependsOn.some((other) => paths.has(other))) copy.results.set(path, kept);
    return copy;
  }

  /** Drops all that rests on a file's text. */
  forget(path: string): void {
    const texts = this.search?.refresh(path) ?? [];
    this.results.delete(path);
    for (const [dependent, { dependsOn, searchedFor }] of this.dependents) {
      // The empty text is in every file.
      const isFound = searchedFor?.some((text) => !text || texts.includes(text));
      if (dependent !== path && !dependsOn.includes(path) && !isFound) continue;
      this.results.delete(dependent);
      this.dependents.delete(dependent);
    }
  }

  /** Drops all that rests on which files there are, and on those at or below a path that came or went. */
  forgetListing(path: string): void {
    const isBelow = (other: string): boolean => other === path || other.startsWith(path + sep);
    for (const known of this.results.keys()) if (isBelow(known)) this.results.delete(known);
    for (const [dependent, { dependsOn, searchedFor }] of this.dependents)
      if (searchedFor || dependsOn.some(isBelow)) this.results.delete(dependent);
    this.discovered = this.search = undefined;
  }
}
