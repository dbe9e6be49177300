import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    scratch: string;
  }
}

/** Makes the directory that holds the tests' projects, and removes it when the run ends. */
export default function setup(project: TestProject): () => void {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "resource-lint-")));
  project.provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
