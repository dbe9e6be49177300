import v8 from "node:v8";

const MANY_FILES = 200;

/**
 * Node 20 has no middle tier of compiler, so a run over many files spends its second core on optimising, and loses
 * that code when V8 decides that pools live long. Less inlining and no such decisions make it a tenth quicker.
 * Other versions are left alone: V8 complains of a flag that it has dropped.
 */
export function tuneFor(files: number): void {
  if (files >= MANY_FILES && process.versions.node.startsWith("20."))
    v8.setFlagsFromString("--max-inlined-bytecode-size-cumulative=150 --no-allocation-site-pretenuring");
}
