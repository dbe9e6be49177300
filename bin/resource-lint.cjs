#!/usr/bin/env node
"use strict";
// Node has a compile cache from version 22. Before it, loading node:module would only cost time.
if (parseInt(process.versions.node) >= 22) require("node:module").enableCompileCache?.();
try {
  // All output is written by now, and leaving at once spares Node's tidying up.
  require("../dist/cli.cjs")
    .main(process.argv.slice(2))
    .then(() => process.exit());
} catch (error) {
  if (error.code !== "MODULE_NOT_FOUND") throw error;
  console.error("resource-lint: the command is not built yet; run `npm run build` in its folder");
  process.exitCode = 2;
}
