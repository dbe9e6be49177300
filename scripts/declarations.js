// Writes the type declarations that the library's entry point leads to, which are a small part of src/.
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";

// An import would first scan all of the compiler's text for its exports.
const ts = createRequire(import.meta.url)("typescript");

/** What loads on demand is most of the source, and is reached only from functions, whose types are written out. */
function staticImportsHost(options) {
  const host = ts.createCompilerHost(options);
  const cache = ts.createModuleResolutionCache(resolve("."), host.getCanonicalFileName, options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.resolveModuleNameLiterals = (literals, importer) =>
    literals.map(({ text, parent }) =>
      ts.isCallExpression(parent) ? {} : ts.resolveModuleName(text, importer, options, host, cache),
    );
  return host;
}

export function writeDeclarations(entry) {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."), { noCheck: true });
  const ambient = fileNames.filter((name) => name.endsWith(".d.ts"));
  const program = ts.createProgram([resolve(entry), ...ambient], options, staticImportsHost(options));
  const paths = new Set([resolve(entry)]);
  for (const path of paths) {
    const { diagnostics } = program.emit(program.getSourceFile(path), (file, text) => {
      ts.sys.writeFile(file, text);
      for (const { fileName } of ts.preProcessFile(text).importedFiles) {
        if (fileName.startsWith(".")) paths.add(resolve(dirname(path), fileName.replace(/\.js$/, ".ts")));
      }
    });
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  }
}
