#!/usr/bin/env node
"use strict";
try {
  require("./load.cjs").load().main(process.argv.slice(2));
} catch (error) {
  if (error.code !== "ENOENT") throw error;
  console.error("resource-lint: the command is not built yet; run `npm run build` in its folder");
  process.exitCode = 2;
}
