import { basename } from "node:path";
import { withBuffers } from "../workspace/file-system.js";
import { CONFIG_NAMES } from "../workspace/config.js";
import { analyseFiles, type Analysis } from "./analyse.js";
import { RunCache } from "./read-files.js";
import type { LintOptions } from "./options.js";
import { type Settings, settingsOf } from "./settings.js";

/** A project that is analysed again and again, each time reading only the files that changed. */
export interface Session {
  /** Gives a file an unsaved text, or with undefined goes back to the one on disk. */
  edit(absolutePath: string, text: string | undefined): void;
  /** A file or directory was written, made or removed on disk. */
  changed(absolutePath: string): void;
  analyse(): Promise<Analysis>;
}

/** These decide how every other file is read. */
const GOVERNING: readonly string[] = [...CONFIG_NAMES, ".gitignore"];

/** `onList` hears of each directory whose files the session depends on. */
export function createSession(options: LintOptions, onList: (directory: string) => void = () => {}): Session {
  const buffers = new Map<string, string>();
  const fs = withBuffers(buffers, onList);
  const pending = new Set<string>();
  let settings: (Settings & { readonly cache: RunCache }) | undefined;
  let known = new Set<string>();
  let last: Promise<unknown> = Promise.resolve();

  function catchUp(path: string): void {
    if (GOVERNING.includes(basename(path)) || path === settings?.config.path) settings = undefined;
    else if (known.has(path) && fs.kindOf(path) === "file") settings?.cache.forget(path);
    else settings?.cache.forgetListing(path);
  }

  async function run(): Promise<Analysis> {
    // Changes wait for the run before to end, which may still be keeping results of the old texts.
    for (const path of pending) catchUp(path);
    pending.clear();
    const current = (settings ??= { ...(await settingsOf(options, fs)), cache: new RunCache() });
    const listed = current.cache.discovered;
    const analysis = await analyseFiles(options.paths ?? ["."], current, { allowEmpty: true }, new Map());
    if (!listed) known = new Set(current.cache.discovered?.candidates.map(({ absolutePath }) => absolutePath));
    return analysis;
  }

  return {
    edit(path, text) {
      if (text === undefined) buffers.delete(path);
      else buffers.set(path, text);
      pending.add(path);
    },
    changed(path) {
      if (!buffers.has(path)) pending.add(path);
    },
    analyse: () => (last = last.then(run, run)),
  };
}
