// Bundles src/ and its libraries into CommonJS chunks, split at each import(), so that a run loads only what it uses.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, transformSync } from "esbuild";
import { rollup } from "rollup";

const inputs = new Set();

/** Nearly every run needs these and what they import, and one file loads sooner than twenty. */
const CORE = ["cli/flags", "run/lint", "formats/worker/reader", "formats/rules/index", "rules/file/index"].map(
  (name) => `src/${name}.ts`,
);
const coreChunks = new Set();

async function compile(options) {
  const { metafile, outputFiles } = await build({
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    mainFields: ["module", "main"],
    // The browser build of `yaml` is the same code without a look at process.env for every token.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    // web-tree-sitter asks for its own path only to make a `require` of Node's modules, so any path will do.
    define: { "import.meta.url": "process.execPath" },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    metafile: true,
    write: false,
    outdir: "dist",
    logLevel: "warning",
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) inputs.add(input);
  for (const [output, { entryPoint, inputs: parts }] of Object.entries(metafile.outputs))
    if (CORE.some((path) => path === entryPoint || path in parts)) coreChunks.add(`./${basename(output)}`);
  return new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
}

/** Runs a module of src/, and gives its exports. */
export async function evaluate(path) {
  const [source] = (await compile({ entryPoints: [path], external: ["highs"], plugins: [late] })).values();
  return import(`data:text/javascript,${encodeURIComponent(source)}`);
}

/** Seldom used, and only by synchronous code, which cannot wait for an import(). Each loads on first use. */
const LATE_LIBRARIES = { picomatch: "picomatch", ignore: "ignore", yaml: "src/syntax/yaml/full.ts" };
/** What loads each, by the name that imports it. */
const LOADERS = {
  picomatch: 'require("./picomatch.cjs")',
  ignore: 'require("./ignore.cjs")',
  "./full.js": 'require("./yaml.cjs").default',
  "node:child_process": 'require("node:child_process")',
  "node:os": 'require("node:os")',
  "node:v8": 'require("node:v8")',
};

const late = {
  name: "late",
  setup({ onResolve, onLoad }) {
    const filter = new RegExp(`^(${Object.keys(LOADERS).join("|")})$`);
    onResolve({ filter, namespace: "file" }, ({ path, importer }) => (importer ? { path, namespace: "late" } : null));
    onResolve({ filter: /./, namespace: "late" }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /./, namespace: "late" }, ({ path }) => ({
      contents: `let loaded;
        const load = () => (loaded ??= ${LOADERS[path]});
        export default new Proxy(() => {}, { get: (_, name) => load()[name], apply: (_, __, args) => load()(...args) });`,
    }));
  },
};

/** A user's bundler may put the chunks into an ES module, where require() reaches nothing outside the bundle. */
function rebundlable(code) {
  return code
    .replace(/\b_*require\d*\((["'](?:node:\w+|module)["'])\)/g, "(globalThis.process.getBuiltinModule??require)($1)")
    .replace(/\b[\w$.]+\(("\.\/\w+\.cjs")\)/g, "require($1)")
    .replace(/\b_interopNamespace\w*\(require\(('highs')\)\)/g, "import($1)");
}

/** Node reads through all of a file before it runs any, so short names start sooner. */
function minified(code) {
  return transformSync(code, { minify: true, format: "cjs", target: "node20" }).code;
}

/** The source of each file of dist/, by name. `entries` maps a name to a path, and `external` stays in node_modules. */
export async function bundle(entries, external) {
  const modules = await compile({ entryPoints: entries, external, splitting: true, plugins: [late] });
  // esbuild splits only ES modules, which are slow to load, and it splits them very finely.
  const graph = await rollup({
    input: Object.fromEntries(Object.keys(entries).map((name) => [name, `./${name}.js`])),
    external: (id) => !id.startsWith("./"),
    preserveEntrySignatures: "allow-extension",
    treeshake: false,
    onwarn: (warning, warn) => warning.code === "EVAL" || warn(warning),
    plugins: [{ name: "compiled", resolveId: (id) => id, load: (id) => modules.get(basename(id)) }],
  });
  const { output } = await graph.generate({
    format: "cjs",
    compact: true,
    generatedCode: { preset: "es2015", symbols: false },
    dynamicImportInCjs: false,
    hoistTransitiveImports: false,
    manualChunks: { core: [...coreChunks].filter((id) => modules.has(basename(id))) },
    // V8 gives an object a new shape for each of the hundreds of exports, and a prototype only one for them all.
    intro: ({ name }) => (name === "core" ? "module.exports = Object.create(exports);" : ""),
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
  });
  const libraries = await compile({
    entryPoints: Object.entries(LATE_LIBRARIES).map(([out, entry]) => ({ in: entry, out })),
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    plugins: [late],
  });
  const chunks = [...output.map(({ fileName, code }) => [fileName, code]), ...libraries];
  return new Map(chunks.map(([name, code]) => [name, minified(rebundlable(code))]));
}

/** The licences of the packages that were bundled, and of the `others`. */
export function notices(others) {
  for (const name of others) inputs.add(`node_modules/${name}`);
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
