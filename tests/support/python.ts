import { spanOf } from "../../src/model/source.js";
import { madeWord } from "../../src/model/word.js";
import { loadParser } from "../../src/syntax/grammars.js";
import { translatePython } from "../../src/syntax/python/translate.js";
import { evaluateProgram } from "../../src/value/evaluate.js";
import { PYTHON_LIBRARY } from "../../src/value/python/library.js";

const parser = await loadParser("python");

function fileOf(path, text) {
  return { path, absolutePath: `/${path}`, projectPath: path, text, bom: false, utf8: true };
}

/** Evaluates a program whose engine has one function, `use`. */
export function evaluatePython(text, { modules = {}, launch = undefined } = {}) {
  const file = fileOf("job.py", text);
  const files = new Map(Object.entries(modules).map(([name, code]) => [name, fileOf(`${name}.py`, `${code}\n`)]));
  const word = (value) => madeWord(value, spanOf(file, 0));
  const program = evaluateProgram(() => translatePython(parser, file), {
    library: PYTHON_LIBRARY,
    isEngine: (name) => name === "engine",
    isWanted: (code) => /\buse\b/.test(code),
    wantsAll: false,
    findModule: (path) => files.get(path),
    translate: (module) => translatePython(parser, module),
    sets: (variable) => variable === "SET",
    launch: launch && {
      arguments: launch.arguments.map(word),
      environment: new Map(Object.entries(launch.environment ?? {}).map(([name, value]) => [name, word(value)])),
    },
  });
  return program;
}
