// Bundles src/ and its libraries into CommonJS chunks, split at each import(), so that a run loads only what it uses.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, transform } from "esbuild";

/** Nearly every run needs these and what they import. */
const CORE = ["run/lint", "formats/classify", "formats/rules/index", "rules/file/index"].map((name) =>
  resolve(`src/${name}.ts`),
);
const IMPORT_CORE = CORE.map((path) => `import ${JSON.stringify(path)};`).join("");

const bundledFiles = new Set();

/** The ES modules that esbuild makes, by file name, and its account of what went into them. */
async function compile(options) {
  const { metafile, outputFiles } = await build({
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    mainFields: ["module", "main"],
    alias: {
      // Another package requires it, so its ES build would set its export late, which `toCommonJs` cannot pass on.
      "vscode-languageserver-textdocument": "./node_modules/vscode-languageserver-textdocument/lib/umd/main.js",
    },
    // web-tree-sitter asks for its own path only to make a `require` of Node's modules, so any path will do.
    define: { "import.meta.url": "process.execPath" },
    legalComments: "none",
    metafile: true,
    write: false,
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    logLevel: "warning",
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) bundledFiles.add(input);
  return { modules: outputFiles.map(({ path, text }) => [basename(path), text]), inputs: metafile.inputs };
}

/** Runs a module of src/, and gives its exports. */
export async function evaluate(path) {
  const banner = { js: "const require = (await import('node:module')).createRequire(process.execPath);" };
  const [[, source]] = (await compile({ entryPoints: [path], external: ["highs"], banner })).modules;
  return import(`data:text/javascript;base64,${Buffer.from(source).toString("base64")}`);
}

/** The paths of the core's modules. Nothing that they load on demand is read. */
async function coreFiles() {
  const setup = ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : undefined));
  const { inputs } = await compile({
    stdin: { contents: IMPORT_CORE, resolveDir: "." },
    packages: "external",
    alias: {},
    plugins: [{ name: "static-imports", setup }],
  });
  return new Set(Object.keys(inputs).map((path) => resolve(path)));
}

/**
 * esbuild makes a chunk for each set of entry points that share some code, which would cut the core into fifty.
 * So every module outside the core imports all of it, and an import() reaches the core only through such a module.
 */
function keepCoreWhole(core) {
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      const target = resolve(resolveDir, path.replace(/\.js$/, ".ts"));
      return kind === "dynamic-import" && core.has(target) ? { path: target, suffix: "?entry" } : undefined;
    });
    onLoad({ filter: /\.ts$/ }, ({ path, suffix }) => {
      if (suffix) return { contents: `export * from ${JSON.stringify(path)};${IMPORT_CORE}` };
      return core.has(path) ? undefined : { contents: readFileSync(path, "utf8") + IMPORT_CORE, loader: "ts" };
    });
  };
  return { name: "keep-core-whole", setup };
}

/**
 * esbuild splits only ES modules, which Node 20 cannot `require`. Chunks have no cycles and export no variable that
 * changes, so plain values can pass between them.
 */
async function toCommonJs(source) {
  const required = source
    .replace(/^import (\{[^}]*\}) from ("\.\/.*");$/gm, (_, names, path) => {
      return `const ${names.replaceAll(" as ", ": ")} = require(${path});`;
    })
    .replace(
      /^export (\{[^}]*\});$/m,
      (_, names) => `module.exports = ${names.replace(/(\S+) as ([\w$]+)/g, "$2: $1")};`,
    )
    .replace(/\bimport\(("\.\/[\w.-]+\.cjs")\)/g, "Promise.resolve().then(() => require($1))");
  const { code } = await transform(`"use strict";${required}`, { format: "cjs", target: "node20", minify: true });
  // It may put them into an ES module, where require() reaches nothing outside the bundle.
  return code.replace(/\b[\w$]+\(("(?:node:\w+|module)")\)/g, "(globalThis.process.getBuiltinModule??require)($1)");
}

/** The source of each file of dist/, by name. `entries` maps a name to a path, and `external` stays in node_modules. */
export async function bundle(entries, external) {
  const plugins = [keepCoreWhole(await coreFiles())];
  const { modules } = await compile({ entryPoints: entries, external, splitting: true, plugins });
  return new Map(await Promise.all(modules.map(async ([name, source]) => [name, await toCommonJs(source)])));
}

/** The licences of the packages that were bundled, and of the `others`. */
export function notices(others) {
  const paths = [...bundledFiles, ...others.map((name) => `node_modules/${name}`)];
  const folders = new Set(paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders]
    .sort()
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => /^licen[sc]e/i.test(name))
        .map((name) => `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(join(folder, name), "utf8")}`),
    )
    .join("\n\n---\n\n");
}
