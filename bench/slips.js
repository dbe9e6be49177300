// Plants ordinary slips in the resource settings of a folder of git checkouts, and prints the share that gets a new
// finding. The patterns here share nothing with the linter's readers, and the checkouts are only read.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { lint } from "../dist/index.js";

const USAGE = "usage: node bench/slips.js FOLDER [--sample N|all] [--seed TEXT] [--only PATTERN] [--pooled] [--misses]";
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sample: { type: "string", default: "100" },
    seed: { type: "string", default: "1" },
    only: { type: "string", default: "" },
    pooled: { type: "boolean" },
    misses: { type: "boolean" },
  },
});
const sample = values.sample === "all" ? Infinity : Number(values.sample);
if (positionals.length !== 1 || !(sample >= 1)) {
  console.error(USAGE);
  process.exit(2);
}

const FILE = /\.(ya?ml|json|py|sh|sbatch|slurm|pbs|conf|properties|env|xml|tf)$/;
/** Tests hold wrong values on purpose, and the rest are nobody's settings. */
const LEFT_OUT = /(^|[/_.-])(tests?|testdata|e2e|crds?|vendor|node_modules|third_party)[/_.-]/i;
const ENGINE = /dask|spark|\bray\b|kuberay|yuanrong|yarn\.|#SBATCH|#PBS|eksctl|karpenter/i;
/** A slip is judged within the largest folder around its file that has no more files than this. */
const MOST_FILES = 200;

/** `key: value`, `key=value`, `--key value`, `"key", "value"` and Hadoop's XML, where the value starts with a digit. */
const SETTING =
  /(?<key>[A-Za-z][\w./-]*)(?<gap>["']?[ \t]*[:=,][ \t]*["']?|[ \t]+["']?|<\/name>\s*<value>)(?<number>\d+(?:\.\d+)?)(?<unit> ?[KMGTkmgt]i?[Bb]?)?(?![\w./:*-])/dg;
const MEMORY = /memory|(?<![a-z])mem(?![a-z])|allocation-mb/i;
const PROCESSORS = /cores|cpus?(?![a-z])|gpus?(?![a-z])|threads/i;
const COUNT = /replicas|instances|workers|executors|(min|max)_?size/i;
const NO_AMOUNT = /fraction|factor|ratio|util|percent|thresh|_ids?$|port|time/i;
const NAMES = [
  /(?<![\w.])[a-z]\d[a-z]*\.\d*x?large\b/g,
  /\b[a-z]\d[a-z]?-(?:standard|highmem|highcpu)(?=-\d)/g,
  /\b(?:nvidia\.com\/gpu|google\.com\/tpu|aws\.amazon\.com\/neuron)(?=["']?:[ \t]*["']?\d)/g,
  /(?<=\bhead_node_type:[ \t]*)[\w.-]{4,}/g,
  /(?<=--[\w.-]*(?:mem|cores|cpus|gpus|threads|executors|workers)[\w-]*[ =]"?\$\{?)[A-Za-z_]{4,}\b(?!:)/g,
];

const change = ([start, end], text) => ({ start, end, text });
const dropLetter = (word) => word.slice(0, -2) + word.slice(-1);
const wordIn = (key) => [MEMORY, PROCESSORS, COUNT].map((pattern) => pattern.exec(key)).find(Boolean);

/** Another tool's spelling of the unit, or none. */
function misspellUnit({ key, number, unit }) {
  if (!MEMORY.test(key)) return unit === "m" ? `${number}Mi` : undefined;
  if (!unit) return `${number}GB`;
  if (/^[gm]$/.test(unit)) return `${number}${unit.toUpperCase()}i`;
  return /^Gi$/.test(unit) ? `${number}m` : /^ ?G/i.test(unit) ? number : undefined;
}

/** The setting that bounds one from above: its twin with "max" for "min", or the limit beside a request. */
function findMaximum(setting, settings, text) {
  const { key, unit } = setting.groups;
  const side = ({ index }) =>
    /\b(requests|reservations|limits)\b(?![^]*\b(requests|reservations|limits)\b)/.exec(
      text.slice(Math.max(0, index - 150), index),
    )?.[1];
  const twin = key.replace(/min/i, (word) => ({ min: "max", Min: "Max" })[word] ?? "MAX");
  const isRequest = twin === key && /^re/.test(side(setting) ?? "");
  if (twin === key && !isRequest) return undefined;
  const distance = (other) => Math.abs(other.index - setting.index);
  return settings
    .filter((other) => other.groups.key === twin && distance(other) < 200 && other.groups.unit === unit)
    .filter((other) => !isRequest || side(other) === "limits")
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** Every slip that a text has room for, as its kind and its edit. */
function* listSlips(written) {
  const text = written.replace(/(^|\s)(#(?!SBATCH|PBS)|\/\/ ).*|<!--[^]*?-->|"""[^]*?"""/g, (comment) =>
    " ".repeat(comment.length),
  );
  const settings = [...text.matchAll(SETTING)].filter(({ groups: { key, gap }, index }) => {
    const isProse = /^[\s"']+$/.test(gap) && text[index - 1] !== "-" && !key.includes(".");
    return wordIn(key) && !NO_AMOUNT.test(key) && !isProse;
  });
  for (const setting of settings) {
    const { key, number, unit = "" } = setting.groups;
    const { key: keyAt, number: numberAt } = setting.indices.groups;
    const [word, wrongUnit] = [wordIn(key), misspellUnit(setting.groups)];
    if (wrongUnit) yield ["wrong unit", change([numberAt[0], numberAt[1] + unit.length], wrongUnit)];
    if ((MEMORY.test(key) || PROCESSORS.test(key)) && Number(number) > 0)
      yield ["size too big", change(numberAt, String(number * 100))];
    const start = keyAt[0] + word.index;
    const misspelt = word[0].length > 4 ? dropLetter(word[0]) : word[0].replace(/(.)(.)$/, "$2$1");
    yield ["misspelt key", change([start, start + word[0].length], misspelt)];
    const maximum = findMaximum(setting, settings, text);
    if (maximum) yield ["minimum above maximum", change(numberAt, String(2 * maximum.groups.number + 1))];
  }
  for (const { 0: name, index } of NAMES.flatMap((pattern) => [...text.matchAll(pattern)]))
    yield ["wrong name", change([index, index + name.length], dropLetter(name))];
}

function* listPlants(checkout) {
  const paths = execFileSync("git", ["ls-files", "-z"], { cwd: checkout, encoding: "utf8", maxBuffer: Infinity }).split(
    "\0",
  );
  for (const path of paths.filter((one) => FILE.test(one) && !LEFT_OUT.test(one))) {
    const file = join(checkout, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    const text = stats?.isFile() && stats.size < 100_000 ? readFileSync(file, "utf8") : "";
    if (!ENGINE.test(text)) continue;
    const isSmall = (folder) =>
      paths.filter((one) => folder === "." || one.startsWith(`${folder}/`)).length <= MOST_FILES;
    let folder = dirname(path);
    while (folder !== "." && isSmall(dirname(folder))) folder = dirname(folder);
    for (const [kind, edit] of listSlips(text))
      yield { kind, checkout, file, source: text, cwd: join(checkout, folder), ...edit };
  }
}

/** The findings of a folder, with one of its files given as a text. An edit moves no line. */
async function listFindings({ cwd, file }, content) {
  const stdin = { filename: relative(cwd, file), content };
  const { findings } = await lint({ cwd, paths: ["."], stdin, config: false, allowEmpty: true });
  return findings.map(({ rule, severity, path, line }) => `${rule} ${severity} ${path}:${line}`);
}

const root = resolve(positionals[0]);
const plants = readdirSync(root, { withFileTypes: true })
  .filter((entry) => !entry.isFile() && new RegExp(values.only).test(entry.name))
  .flatMap(({ name }) => [...listPlants(join(root, name))]);
const rank = ({ file, kind, start }) =>
  createHash("sha256")
    .update([values.seed, relative(root, file), kind, start].join())
    .digest("hex");

/** The repositories take turns, so that one with many copies of a file does not fill the sample. */
function takeInTurns(all) {
  const turns = new Map();
  const shuffled = all.sort((a, b) => a.rank.localeCompare(b.rank));
  for (const plant of shuffled) turns.set(plant.checkout, (plant.turn = (turns.get(plant.checkout) ?? 0) + 1));
  return values.pooled ? shuffled : shuffled.sort((a, b) => a.turn - b.turn);
}

const KINDS = ["wrong unit", "size too big", "misspelt key", "minimum above maximum", "wrong name"];
const before = new Map();
const misses = [];
const totals = [0, 0, 0];
const printRow = (title, [places, planted, caught]) =>
  console.log(
    `| ${title} | ${places} | ${planted} | ${caught} | ${planted ? Math.round((100 * caught) / planted) : 0}% |`,
  );

console.log("| Slip | Places | Planted | Caught | Share |\n| --- | --- | --- | --- | --- |");
for (const kind of KINDS) {
  const all = plants.flatMap((plant) => (plant.kind === kind ? { ...plant, rank: rank(plant) } : []));
  const chosen = takeInTurns(all).slice(0, Math.ceil(sample / KINDS.length));
  let caught = 0;
  for (const plant of chosen) {
    const { file, source, start, end, text } = plant;
    if (!before.has(file)) before.set(file, new Set(await listFindings(plant, source)));
    const changed = source.slice(0, start) + text + source.slice(end);
    const line = source.slice(0, start).split("\n").length;
    if ((await listFindings(plant, changed)).some((finding) => !before.get(file).has(finding))) caught++;
    else misses.push(`${kind}: ${relative(root, file)}:${line}: ${changed.split("\n")[line - 1].trim().slice(0, 100)}`);
  }
  const counts = [all.length, chosen.length, caught];
  counts.forEach((count, index) => (totals[index] += count));
  printRow(kind, counts);
}
printRow("all", totals);
if (values.misses) console.log(`\n${misses.join("\n")}`);
