// Runs generated files in bash, python3 and make, before and after `--unsafe-fixes`, and compares all that they print.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import fc from "fast-check";
import { fix } from "../../dist/index.js";
import { fixCases } from "./generate.js";

const SHOW = 'def show(*args, **keywords):\n    print("engine", args, keywords)\n';

/** Stand-ins for the engines, which print what they are handed on lines that start with "engine". */
const STAND_INS = {
  "spark-submit": '#!/bin/sh\nprintf "engine [%s]\\n" "$@"\n',
  kubectl: '#!/bin/sh\nsed "s/^/engine /"\n',
  "ray/__init__.py": "",
  "ray/util/placement_group.py": `${SHOW}placement_group = show\n`,
  "pyspark.py": `${SHOW}class SparkConf:\n    set = staticmethod(show)\n`,
  "dask/__init__.py": "",
  "dask/distributed.py": `${SHOW}class Client(str):\n    submit = staticmethod(show)\n`,
};

function writeFiles(directory, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { mode: 0o755 });
  }
}

function printedBy({ interpreter, path }, cwd, standIns) {
  const env = { ...process.env, PATH: standIns + delimiter + process.env.PATH, PYTHONPATH: standIns };
  const args = interpreter === "make" ? ["--no-print-directory"] : [path];
  const { status, stdout, stderr } = spawnSync(interpreter, args, { cwd, env, encoding: "utf8" });
  return `${stdout}${stderr}exit ${status}`;
}

/** What a file printed, had the engine been handed the right text. Python prints strings in single quotes. */
function mendPrinted(printed, { wrong, right }) {
  return printed.replace(/^engine .*/gm, (line) => line.replace(wrong.replaceAll('"', "'"), right));
}

export async function compare({ cases, seed }) {
  const versionOf = (program) => /\d+\.\d+/.exec(execFileSync(program, ["--version"], { encoding: "utf8" }))[0];
  const version = ["bash", "python3", "make"].map((program) => `${program} ${versionOf(program)}`).join(", ");
  const directory = mkdtempSync(join(tmpdir(), "resource-lint-fixes-"));
  try {
    const standIns = join(directory, "stand-ins");
    writeFiles(standIns, STAND_INS);
    const runnable = fixCases.filter(({ interpreter }) => interpreter);
    const distinct = new Map(fc.sample(runnable, { seed, numRuns: cases }).map((one) => [one.text, one]));
    const disagreements = [];
    for (const one of distinct.values()) {
      const cwd = mkdtempSync(join(directory, "case-"));
      writeFiles(cwd, { [one.path]: one.text });
      const before = printedBy(one, cwd, standIns);
      const { changes } = await fix({ cwd, config: false, unsafe: true, allowEmpty: true });
      const after = changes.length > 0 ? printedBy(one, cwd, standIns) : before;
      const expected = changes.length > 0 ? mendPrinted(before, one) : before;
      if (after !== expected || !before.includes("engine "))
        disagreements.push({ text: one.text, fixed: readFileSync(join(cwd, one.path), "utf8"), before, after });
    }
    return { version, total: distinct.size, disagreements };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
