// Runs the command on the examples, so that V8 compiles the usual paths, and saves the compiled code for bin/load.cjs.
const { existsSync, mkdirSync, writeFileSync } = require("node:fs");
const { CACHE, chunks, load } = require("../bin/load.cjs");

/** A chunk is saved after the first run that loads it, so that the commonest runs carry no code of the rarer ones. */
const RUNS = [["fixtures/examples/cluster"], ["fixtures/examples"], ["simulate", "fixtures/examples/timeline"]];

(async () => {
  mkdirSync(CACHE);
  for (const args of RUNS) {
    await load("./cli.cjs").main(args);
    for (const [name, { script }] of chunks) {
      if (!existsSync(`${CACHE}/${name}`)) writeFileSync(`${CACHE}/${name}`, script.createCachedData());
    }
  }
  // The examples hold faults on purpose.
  if (process.exitCode === 1) process.exitCode = 0;
})();
