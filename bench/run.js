// Times whole processes in turns, and prints the table of docs/measurements.md. Arguments choose among the groups.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { editedProject, editTimes } from "./editor.js";
import { workerFiles } from "./inputs.js";
import { monorepo } from "./monorepo.js";
import { nodeLists } from "./nodes.js";
import { printouts } from "./printouts.js";
import { scenarios } from "./placement.js";
import { measureFleets } from "./planning.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const node = process.execPath;
// Loading extra certificates slows every Node process alike, which would flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS;
const ours = (...args) => [node, here("../bin/resource-lint.cjs"), ...args];
const SCHEMA = here("../schemas/worker.schema.json");

/** Each has its input, its number of turns, and its commands. Ratios are to the first command. One prints its own table. */
const GROUPS = {
  one: {
    title: "One worker file",
    turns: 41,
    make: (directory) => workerFiles(directory, 1),
    commands: () => [
      ["`node -e 0`", [node, "-e", "0"]],
      ["resource-lint", ours("d0/f0.yaml")],
    ],
  },
  many: {
    title: "10,000 worker files",
    turns: 5,
    make: (directory) => workerFiles(directory, 10_000),
    commands: () => [
      ["resource-lint", ours()],
      ["ajv-cli", ["ajv", "validate", "--strict=false", "-s", SCHEMA, "-d", "**/*.yaml"]],
    ],
  },
  huge: {
    title: "100,000 worker files",
    turns: 3,
    make: (directory) => workerFiles(directory, 100_000),
    commands: () => [
      ["resource-lint, on a tenth", ours(...Array.from({ length: 10 }, (_, index) => `d${index}`))],
      ["resource-lint", ours()],
    ],
  },
  monorepo: {
    title: "200 teams in three environments",
    turns: 9,
    make: (directory) => monorepo(directory, 200),
    commands: () => [
      ["resource-lint, as one cluster", ours("flat")],
      ["resource-lint", ours("teams")],
    ],
  },
  editor: {
    title: "An edit among 10,000 files",
    turns: 5,
    make: (directory) => editedProject(directory, 10_000),
    commands: () => [["resource-lint", ours()]],
    further: async (directory) => ({
      name: "the language server",
      times: await editTimes(ours("--lsp"), directory, 41),
    }),
  },
  nodes: {
    title: "2,000 Kubernetes nodes",
    turns: 3,
    make: (directory) => nodeLists(directory, 2000),
    commands: () => [
      ["resource-lint, 49 MB of JSON", ours("json")],
      ["resource-lint, 29 MB of YAML", ours("yaml")],
      ["resource-lint import, the JSON", ours("import", "json/nodes.json")],
    ],
  },
  ...Object.fromEntries(
    [2500, 5000].map((count) => [
      `printouts${count}`,
      {
        title: `Printouts of ${count} nodes, with ${count * 10} pods`,
        turns: 3,
        make: (directory) => printouts(directory, count),
        commands: () =>
          ["ray-status.txt", "spark.json", "kubectl.json", "kubectl.yaml"].map((name) => [name, ours(name)]),
      },
    ]),
  ),
  ...Object.fromEntries(
    Object.entries(scenarios).map(([title, make], index) => [
      `placement${index + 1}`,
      {
        title,
        turns: 5,
        make,
        commands: () => [
          ["resource-lint", ours()],
          ["resource-lint simulate", ours("simulate")],
        ],
      },
    ]),
  ),
  fleets: { ownTable: (directory) => measureFleets(ours, directory) },
};

/** Seconds; undefined if the program is not installed. */
function time([program, ...args], cwd) {
  const start = performance.now();
  const { error, status } = spawnSync(program, args, { cwd, stdio: "ignore" });
  if (error?.code === "ENOENT") return undefined;
  if (status !== 0 && !args.includes("simulate"))
    throw new Error(`${program} ${args.slice(0, 3).join(" ")} exited with ${status}`);
  return (performance.now() - start) / 1000;
}

function peak([program, ...args], cwd) {
  if (program !== node || args[0] === "-e") return "";
  const { output } = spawnSync(node, ["--require", here("peak.cjs"), ...args], {
    cwd,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  return `${output[3]} MB`;
}

async function measure({ title, turns, make, commands, further, ownTable }, directory) {
  if (ownTable) return ownTable(directory);
  make(directory);
  // The first run warms the file cache, and finds out what is installed.
  const entries = commands(directory).map(([name, command]) => ({
    name,
    command,
    times: time(command, directory) && [],
  }));
  for (let turn = 0; turn < turns; turn++)
    for (const { command, times } of entries) times?.push(time(command, directory));
  if (further) entries.push({ ...(await further(directory)), command: [] });
  const median = ({ times }) => times.toSorted((a, b) => a - b)[times.length >> 1];
  for (const [index, entry] of entries.entries()) {
    const figures = entry.times
      ? [
          `${median(entry).toPrecision(3)} s`,
          `${(median(entry) / median(entries[0])).toFixed(2)}x`,
          peak(entry.command, directory),
        ]
      : ["not installed", "", ""];
    console.log(`| ${[index === 0 ? title : "", entry.name, ...figures].join(" | ")} |`);
  }
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
if (chosen.some((name) => !Object.hasOwn(GROUPS, name))) {
  console.error(`usage: npm run bench -- [${Object.keys(GROUPS).join("] [")}]`);
  process.exit(2);
}
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}\n`);
if (chosen.some((name) => !GROUPS[name].ownTable))
  console.log("| Work | Command | Median | Ratio | Peak memory |\n| --- | --- | --- | --- | --- |");
const scratch = mkdtempSync(join(tmpdir(), "resource-lint-bench-"));
try {
  for (const name of chosen) {
    mkdirSync(join(scratch, name));
    await measure(GROUPS[name], join(scratch, name));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
