// Compares the built library with the real engines on seeded random cases; see docs/measurements.md.
import { parseArgs } from "node:util";

const ENGINES = [
  "dask",
  "jobqueue",
  "spark",
  "kubernetes",
  "kustomize",
  "helm",
  "ray",
  "slurm",
  "regex",
  "fixes",
  "values",
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { cases: { type: "string", default: "500" }, seed: { type: "string", default: "1" } },
});
const options = { cases: Number(values.cases), seed: Number(values.seed) };
if (positionals.some((name) => !ENGINES.includes(name)) || !(options.cases > 0) || !Number.isInteger(options.seed)) {
  console.error(`usage: npm run conformance -- [${ENGINES.join("] [")}] [--cases N] [--seed N]`);
  process.exit(2);
}

for (const name of positionals.length > 0 ? positionals : ENGINES) {
  try {
    const { compare } = await import(`./${name}/index.js`);
    const { version, total, disagreements } = await compare(options);
    for (const disagreement of disagreements) console.log(`${name}: ${JSON.stringify(disagreement)}`);
    console.log(
      `${name}: ${total - disagreements.length} of ${total} cases agree with ${version} (seed ${options.seed})`,
    );
    if (disagreements.length > 0) process.exitCode ||= 1;
  } catch (error) {
    console.error(`${name}: not run: ${error.message}`);
    process.exitCode = 2;
  }
}
