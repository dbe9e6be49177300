// Python programs that reach one amount by random routes and ask Dask or Ray for it.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { lint } from "../../dist/index.js";
import { CALLS, CLIENTS, DICTS, NUMBERS, REMOTES, SOURCES } from "./python-routes.js";
import { judgeProgram } from "./python-verdicts.js";

const nameIn = (routes) => fc.constantFrom(...Object.keys(routes));

const indent = (lines) => lines.map((line) => line.replace(/^/gm, "    "));

/** Where the program's main code stands. */
const BODIES = {
  module: (lines) => lines,
  guarded: (lines) => ['if __name__ == "__main__":', ...indent(lines)],
  main: (lines) => ["def main():", ...indent(lines), "main()"],
  method: (lines) => ["class App:", "    def run(self):", ...indent(indent(lines)), "App().run()"],
};

function writeProgram({ engine, amount, offset, source, numbers, dict, client, remote, call, body }) {
  const [outside, inside, files] = [["import sys"], [], {}];
  const key = engine === "dask" ? "gpu" : "num_cpus";
  let names = 0;
  const tools = () => ({
    top: (line, result) => (outside.push(line), result),
    run: (line, result) => (inside.push(line), result),
    file: (path, text) => void (files[path] = `${text}\n`),
    a: `v${++names}`,
    b: `v${++names}`,
    wrong: amount + offset,
    key,
  });
  const target = (engine === "dask" ? CLIENTS[client] : REMOTES[remote])(undefined, tools());
  const number = numbers.reduce((n, route) => NUMBERS[route](n, tools()), SOURCES[source](String(amount), tools()));
  const wanted = DICTS[dict](number, tools());
  if (engine === "dask") {
    const send = CALLS[call]?.(`${target}.submit`, "print, ", `{"resources": ${wanted}}`, tools());
    inside.push(send ?? `${target}.submit(print, resources=${wanted})`);
  } else {
    inside.push(`${(CALLS[call] ?? CALLS.spread)(`${target}.options`, "", wanted, tools())}.remote()`);
  }
  files["job.py"] = `${[...outside, ...BODIES[body](inside)].join("\n")}\n`;
  const routes = [engine, source, ...numbers, dict, engine === "dask" ? client : remote, call, body];
  return { routes, engine, files };
}

const programs = fc
  .record({
    engine: fc.constantFrom("dask", "ray"),
    amount: fc.integer({ min: 5, max: 9 }),
    offset: fc.constantFrom(-3, 3),
    source: nameIn(SOURCES),
    numbers: fc.array(nameIn(NUMBERS), { maxLength: 2 }),
    dict: nameIn(DICTS),
    client: nameIn(CLIENTS),
    remote: nameIn(REMOTES),
    call: fc.oneof(fc.constant("direct"), nameIn(CALLS)),
    body: nameIn(BODIES),
  })
  .map(writeProgram);

const CLIENT = `class Client:
    def __init__(self, address): pass
    def submit(self, function, resources): print("amount", resources["gpu"])
`;

/** Stand-ins for the engines, which print the amount that they are asked for. */
const STAND_INS = {
  "dask/__init__.py": "",
  "dask/distributed.py": CLIENT,
  "distributed.py": CLIENT,
  "ray.py": `class Remote:
    def __init__(self, options): self.given = options
    def options(self, **options): return Remote({**self.given, **options})
    def remote(self): print("amount", self.given["num_cpus"])
def remote(*wrapped, **options):
    return Remote({}) if wrapped else lambda function: Remote(options)
`,
};

/** The amount that a program really asks for. */
function runProgram(cwd, standIns) {
  const env = { ...process.env, PYTHONPATH: standIns };
  const { stdout, stderr } = spawnSync("python3", ["-B", "-S", "job.py"], { cwd, env, encoding: "utf8" });
  const amounts = Array.from(stdout.matchAll(/^amount (\d+)$/gm), ([, amount]) => Number(amount));
  if (amounts.length !== 1) throw new Error(`a generated program made ${amounts.length} requests: ${stderr}`);
  return amounts[0];
}

function writeFiles(directory, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  return directory;
}

/** If `PYTHON_SAMPLE` names a file, the programs are saved there with their real amounts, as the fixtures are. */
export async function comparePython({ cases, seed }) {
  const directory = mkdtempSync(join(tmpdir(), "resource-lint-values-"));
  try {
    const standIns = writeFiles(join(directory, "stand-ins"), STAND_INS);
    const results = [];
    for (const [index, program] of fc.sample(programs, { seed, numRuns: cases, unbiased: true }).entries()) {
      const cwd = writeFiles(join(directory, `case-${index}`), program.files);
      const real = { ...program, amount: runProgram(cwd, standIns) };
      results.push({ ...real, outcome: await judgeProgram(lint, cwd, real) });
    }
    if (process.env.PYTHON_SAMPLE) writeFileSync(process.env.PYTHON_SAMPLE, `${JSON.stringify(results, null, 2)}\n`);
    return {
      version: execFileSync("python3", ["--version"], { encoding: "utf8" }).trim(),
      total: cases,
      known: results.filter(({ outcome }) => outcome === "known").length,
      disagreements: results.filter(({ outcome }) => outcome === "wrong" || outcome === "absent"),
    };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
