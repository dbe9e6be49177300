"use strict";
// Loads the chunks of dist/ with the compiled code that the build saved, which Node 20's own require() cannot do.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const DIST = `${__dirname}/../dist`;
// Compiled code suits only the Node that made it. Any other finds no cache, and compiles the source.
const CACHE = `${DIST}/cache-${process.version}-${process.arch}`;

/** The chunks that have been loaded, by name. */
const chunks = new Map();

function readCache(name) {
  try {
    return readFileSync(`${CACHE}/${name}`);
  } catch {
    return undefined;
  }
}

function load(id) {
  // Loading node:process takes milliseconds, and gives the global.
  if (!id.startsWith("./")) return id === "node:process" ? process : require(id);
  const name = id.slice(2);
  if (!chunks.has(name)) {
    const filename = `${DIST}/${name}`;
    const source = `(function(module,exports,require){${readFileSync(filename, "latin1")}\n})`;
    const chunk = { exports: {}, script: new Script(source, { filename, cachedData: readCache(name) }) };
    chunks.set(name, chunk);
    chunk.script.runInThisContext()(chunk, chunk.exports, load);
  }
  return chunks.get(name).exports;
}

module.exports = { CACHE, chunks, load };
