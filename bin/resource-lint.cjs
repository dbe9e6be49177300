#!/usr/bin/env node
"use strict";
try {
  const { main } = require("./load.cjs").load("./cli.cjs");
  // All output is written by now, and leaving at once spares Node's tidying up.
  main(process.argv.slice(2)).then(() => process.exit());
} catch (error) {
  if (error.code !== "ENOENT") throw error;
  console.error("resource-lint: the command is not built yet; run `npm run build` in its folder");
  process.exitCode = 2;
}
