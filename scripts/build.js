import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { bundle, notices } from "./bundle.js";
import { ruleExamples } from "./examples.js";
import { WASM_PACKAGES, wasmModules } from "./grammars.js";
import { ruleIndex } from "./rule-index.js";
import { validatorModules } from "./validators.js";

// A build is too short to repay V8's optimiser, or frequent collections of garbage in esbuild, which is written in Go.
setFlagsFromString("--no-opt");
process.env.GOGC ??= "800";

process.chdir(join(dirname(fileURLToPath(import.meta.url)), ".."));
const require = createRequire(import.meta.url);
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

function generate(file, name, value) {
  writeFileSync(`src/generated/${file}`, `export const ${name} = ${JSON.stringify(value)};\n`);
}

for (const [file, source] of [...validatorModules(), ...wasmModules()]) writeFileSync(`src/generated/${file}`, source);
generate("examples.js", "EXAMPLES", ruleExamples());
const schemaOf = (name) => [name, JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8"))];
generate("schemas.js", "SCHEMAS", Object.fromEntries(["worker", "request", "config"].map(schemaOf)));
generate("version.js", "VERSION", manifest.version);
writeFileSync("src/generated/rule-index.js", await ruleIndex());

const entries = { cli: "src/cli/main.ts", index: "src/index.ts", action: "src/cli/action.ts" };
const files = await bundle(entries, Object.keys(manifest.dependencies));
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
// esbuild leaves other scripts' letters in patterns and templates. All-ASCII text loads with no decoding.
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const [name, source] of files) writeFileSync(`dist/${name}`, source.replace(/[\x80-\uffff]/g, escape));

const exported = Object.keys(require(resolve("dist/index.cjs"))).join(", ");
writeFileSync("dist/index.js", `import library from "./index.cjs";\nexport const { ${exported} } = library;\n`);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices(WASM_PACKAGES));

if (!process.argv.includes("--no-types")) {
  (await import("./declarations.js")).writeDeclarations("src/index.ts");
}
