// The `yaml` package's lexer and parser are nests of generators, and resuming those is much of the time that they take.
// This compiles the same code to plain calls: `yield* f()` becomes `f()`, and `yield x` becomes `this.emit(x)`.
import { readFileSync } from "node:fs";
import ts from "typescript";

const { factory } = ts;
const FOLDER = "node_modules/yaml/browser/dist/parse";

function withoutGenerators(context) {
  const visit = (original) => {
    const node = ts.visitEachChild(original, visit, context);
    if (ts.isYieldExpression(node)) {
      if (node.asteriskToken) return node.expression;
      const emit = factory.createPropertyAccessExpression(factory.createThis(), "emit");
      return factory.createCallExpression(emit, undefined, [node.expression]);
    }
    if (!ts.isMethodDeclaration(node) || !node.asteriskToken) return node;
    // Only the parser's `parse` reads a generator in a loop, and src/syntax/yaml/tokens.ts does that job.
    if (node.name.text === "parse") return undefined;
    return factory.createMethodDeclaration(
      node.modifiers,
      undefined,
      node.name,
      undefined,
      undefined,
      node.parameters,
      undefined,
      node.body,
    );
  };
  return visit;
}

/** The two modules, by file name in src/generated/. */
export function yamlModules() {
  return ["lexer", "parser"].map((name) => {
    const { outputText } = ts.transpileModule(readFileSync(`${FOLDER}/${name}.js`, "utf8"), {
      compilerOptions: { target: "esnext", module: "esnext", removeComments: true },
      transformers: { before: [withoutGenerators] },
    });
    const source = outputText.replace("./cst.js", `../../${FOLDER}/cst.js`).replace("./lexer.js", "./yaml-lexer.js");
    return [`yaml-${name}.js`, source];
  });
}
