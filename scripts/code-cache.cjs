// Lints an example, so that V8 compiles the usual path, and saves the compiled code for bin/load.cjs.
const { writeFileSync } = require("node:fs");
const { cachePath, load } = require("../bin/load.cjs");

const { script, main } = load();
main(["fixtures/examples/cluster"]).then(() => writeFileSync(cachePath, script.createCachedData()));
