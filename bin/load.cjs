"use strict";
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const bundlePath = join(__dirname, "../dist/cli.cjs");
// Compiled code suits only the Node that made it. Any other finds no cache, and compiles the source.
const cachePath = join(__dirname, `../dist/cli-${process.version}-${process.arch}.cache`);

function readCache() {
  try {
    return readFileSync(cachePath);
  } catch {
    return undefined;
  }
}

/** As createRequire() would make, without the milliseconds that loading node:module and node:process take. */
function requireFromBundle(id) {
  return id === "node:process" ? process : require(id.startsWith("./") ? join(bundlePath, "..", id) : id);
}

/** Loads the bundled command, with the compiled code that the build saved. */
function load() {
  const source = `(function(module,require){${readFileSync(bundlePath, "latin1")}\n})`;
  const script = new Script(source, { filename: bundlePath, cachedData: readCache() });
  const bundle = {};
  script.runInThisContext()(bundle, requireFromBundle);
  return { script, main: bundle.exports.main };
}

module.exports = { cachePath, load };
