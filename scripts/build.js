import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { ruleExamples } from "./examples.js";
import { validatorsSource } from "./validators.js";

process.chdir(join(dirname(fileURLToPath(import.meta.url)), ".."));
const require = createRequire(import.meta.url);
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Libraries that most runs never need. Each gets a file of its own, which a dynamic import() in src/ loads. */
const LAZY = ["@lezer/python", "@lezer/xml", "unbash", "toml-eslint-parser", "diff", "chalk"];
const lazyFile = (name) => `lib/${name.replace("@", "").replace("/", "-")}.cjs`;

const inputs = new Set();

async function bundle(options) {
  const { metafile } = await build({
    bundle: true,
    platform: "node",
    format: "cjs",
    target: "node20",
    mainFields: ["module", "main"],
    // The browser build of `yaml` is the same code without a look at process.env for every token.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    // import() becomes require(), which spares start-up the ES module loader.
    supported: { "dynamic-import": false },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) inputs.add(input);
}

const lazyLibraries = {
  name: "lazy-libraries",
  setup({ onResolve }) {
    onResolve({ filter: /^[^.]/ }, ({ path }) =>
      LAZY.includes(path) ? { path: `./${lazyFile(path)}`, external: true } : undefined,
    );
    onResolve({ filter: /generated\/examples\.js$/ }, () => ({ path: "./lib/examples.cjs", external: true }));
  },
};

/** Parts of Node that are slow to load and seldom used (child_process only by commander) load on first use. */
const lateBuiltins = {
  name: "late-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:(child_process|v8)$/, namespace: "file" }, ({ path }) => ({ path, namespace: "late" }));
    onLoad({ filter: /./, namespace: "late" }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => require("${path.slice(5)}")[name] });`,
    }));
  },
};

/** The licences of the packages that were bundled. */
function notices() {
  const folders = new Set([...inputs].flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  return [...folders]
    .sort()
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => /^licen[sc]e/i.test(name))
        .map((name) => `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(join(folder, name), "utf8")}`),
    )
    .join("\n\n---\n\n");
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist", { recursive: true });
writeFileSync("src/generated/validators.js", validatorsSource());
writeFileSync("src/generated/examples.js", `export const EXAMPLES = ${JSON.stringify(ruleExamples())};\n`);
writeFileSync("src/generated/version.js", `export const VERSION = ${JSON.stringify(manifest.version)};\n`);

const ours = { plugins: [lazyLibraries, lateBuiltins], external: Object.keys(manifest.dependencies) };
await Promise.all([
  bundle({ ...ours, entryPoints: ["src/cli/main.ts"], outfile: "dist/cli.cjs" }),
  bundle({ ...ours, entryPoints: ["src/index.ts"], outfile: "dist/index.cjs" }),
  bundle({ ...ours, entryPoints: ["src/cli/action.ts"], outfile: "dist/action.cjs" }),
  bundle({ entryPoints: ["src/generated/examples.js"], outfile: "dist/lib/examples.cjs" }),
  ...LAZY.map((name) => bundle({ entryPoints: [name], outfile: `dist/${lazyFile(name)}` })),
]);

// esbuild leaves other scripts' letters in patterns and templates. All-ASCII text loads with no decoding.
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync("dist/cli.cjs", readFileSync("dist/cli.cjs", "utf8").replace(/[\x80-\uffff]/g, escape));

const exported = Object.keys(require(resolve("dist/index.cjs"))).join(", ");
writeFileSync("dist/index.js", `import library from "./index.cjs";\nexport const { ${exported} } = library;\n`);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices());

execFileSync(process.execPath, ["scripts/code-cache.cjs"], { stdio: ["ignore", "ignore", "inherit"] });
if (!process.argv.includes("--no-types")) {
  execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "--noCheck"], { stdio: "inherit" });
}
