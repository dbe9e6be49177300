// The Action's steps before it lints: `locate` says what to cache and under which key, and `build` builds if need be.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const INPUTS = ["package.json", "package-lock.json", "fixtures/rules", "schemas", "scripts", "src", "tables"];
const GENERATED = /^src.generated..*\.js$/;
const STAMP = "dist/action-key.txt";

function filesOf(path) {
  if (!statSync(path).isDirectory()) return GENERATED.test(path) ? [] : [path];
  return readdirSync(path).flatMap((name) => filesOf(join(path, name)));
}

/** A branch or a tag can move, and the runner's copy of the Action has no git data, so its content is the key. */
function cacheKey() {
  const hash = createHash("sha256");
  for (const path of INPUTS.flatMap(filesOf).sort()) hash.update(`\0${path}\0`).update(readFileSync(path));
  return `resource-lint-${process.platform}-${hash.digest("hex")}`;
}

const key = cacheKey();
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const folders = ["dist", ...Object.keys(dependencies).map((name) => `node_modules/${name}`)].map((one) => resolve(one));
const isBuilt = [STAMP, ...folders].every(existsSync) && readFileSync(STAMP, "utf8") === key;

if (process.argv[2] === "locate") {
  appendFileSync(process.env.GITHUB_OUTPUT, `key=${key}\nbuilt=${isBuilt}\nfolders<<END\n${folders.join("\n")}\nEND\n`);
} else if (!isBuilt) {
  await import("./prepare.js");
  writeFileSync(STAMP, key);
}
