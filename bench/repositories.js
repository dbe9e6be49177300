// Sums CPU time over a folder of git checkouts, beside another build and other linters. The checkouts are only read.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { answerTimes } from "./editor.js";

const USAGE = `usage: node bench/repositories.js FOLDER [--turns N] [--beside OTHER/bin/resource-lint.cjs]
         [--checkov] [--yamllint] [--base] [--fix] [--edit]`;

const flags = ["checkov", "yamllint", "base", "fix", "edit"].map((name) => [name, { type: "boolean" }]);
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { turns: { type: "string", default: "3" }, beside: { type: "string" }, ...Object.fromEntries(flags) },
});
const turns = Number(values.turns);
if (positionals.length !== 1 || !(turns >= 1)) {
  console.error(USAGE);
  process.exit(2);
}

// Loading extra certificates slows every Node process alike, which would flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS;
const ours = [process.execPath, fileURLToPath(new URL("../bin/resource-lint.cjs", import.meta.url)), "--allow-empty"];
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The user and system seconds of a command's threads and of the programs that it starts. Findings are no failure. */
function cpuSeconds(command, cwd) {
  const script = '"$@" >/dev/null; status=$?; times; exit $status';
  const { stdout, stderr, status } = spawnSync("bash", ["-c", script, "bash", ...command], {
    cwd,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (status !== 0 && status !== 1) throw new Error(`${command.join(" ")} exited with ${status} in ${cwd}\n${stderr}`);
  const times = Array.from(stdout.matchAll(/(\d+)m([\d.,]+)s/g), ([, minutes, seconds]) => {
    return minutes * 60 + Number(seconds.replace(",", "."));
  });
  return times[2] + times[3];
}

function timeFix(checkout) {
  const copy = mkdtempSync(join(tmpdir(), "resource-lint-bench-"));
  try {
    cpSync(checkout, copy, { recursive: true, verbatimSymlinks: true });
    return cpuSeconds([...ours, "--fix"], copy);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** Adds blank lines to the first file that is read. An editor's user waits on the clock, so this is not CPU time. */
async function timeEdit(checkout) {
  const [node, ...args] = ours;
  const options = { cwd: checkout, encoding: "utf8", maxBuffer: Infinity };
  const [file] = JSON.parse(spawnSync(node, [...args, "--format", "json"], options).stdout).files;
  if (!file) return 0;
  const path = join(checkout, file.path);
  const text = readFileSync(path, "utf8");
  const texts = Array.from({ length: 6 }, (_, count) => text + "\n".repeat(count));
  return median(await answerTimes([...ours, "--lsp"], checkout, path, texts));
}

const timing = (command) => (checkout) => cpuSeconds(command, checkout);
const COLUMNS = [
  ["resource-lint", timing(ours)],
  values.beside && ["the other build", timing([process.execPath, resolve(values.beside), "--allow-empty"])],
  values.checkov && ["checkov", timing(["checkov", "--directory", ".", "--quiet", "--compact", "--skip-download"])],
  values.yamllint && ["yamllint", timing(["yamllint", "-d", "relaxed", "."])],
  values.base && ["`--base HEAD`", timing([...ours, "--base", "HEAD"])],
  values.fix && ["`--fix`", timeFix],
  values.edit && ["an edit (elapsed)", timeEdit],
].filter(Boolean);

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const inSeconds = (numbers) => numbers.map((seconds) => `${seconds.toFixed(2)} s`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, medians of ${turns}\n`);
printRow(["Repository", ...COLUMNS.map(([title]) => title)]);
printRow(["---", ...COLUMNS.map(() => "---")]);
const sums = COLUMNS.map(() => 0);
for (const entry of readdirSync(positionals[0], { withFileTypes: true })) {
  if (entry.isFile()) continue;
  // The commands take turns, so that a busy spell of the machine slows them all.
  const times = COLUMNS.map(() => []);
  for (let turn = 0; turn < turns; turn++)
    for (const [index, [, time]] of COLUMNS.entries())
      times[index].push(await time(resolve(positionals[0], entry.name)));
  const medians = times.map(median);
  medians.forEach((seconds, index) => (sums[index] += seconds));
  printRow([entry.name, ...inSeconds(medians)]);
}
printRow(["Sum", ...inSeconds(sums)]);
printRow(["resource-lint's time, as a share", ...sums.map((sum) => (sums[0] / sum).toFixed(2))]);
