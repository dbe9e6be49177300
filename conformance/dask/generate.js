// Random workers and requests. Most are sound, so that placement is exercised; the rest have the faults people make.
import fc from "fast-check";

const often = (usual, rare, weight = 5) => fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });
const oneOf = (...values) => fc.constantFrom(...values);
const words = (text) => oneOf(...text.split(" "));

const name = often(words("gpu ssd"), words("GPU memory_gb memory-gb MEMORY_GB a_b-c a-b_c nvidia.com/gpu"), 2);
const plainAmount = words("1 2 3 4 8 0.3 1.0 2.5 0");
const yamlAmount = often(
  plainAmount,
  oneOf(
    ...`1e3 100e9 1e+3 1.0e3 1.0e+3 1.e+1 1.0E+1 010 08 0x10 0b11 0o10 1_000 +1 -1 .5 +.5 -.5 1. 010.5 1_0.5 1:30 0:30
      1:30.5 1,000 inf .inf .nan 64GB y n yes No on true ~ null 2024-01-01 "2" '3' 0_ 0x_1 1__2 -0 0.0 ._5 1:60 [1] =`.split(
      /\s+/,
    ),
    ...["", "!!float 1e1", "!!int '3'", "!!str 2", "2 # two", "2#two", "&n 3"],
  ),
);
const numberText = often(plainAmount, words("10e9 1e1 010 1_000 nan inf -1 .5 1. +2 4GB 0x10 TRUE yes 1__0 00 1,5"));
const pairs = (amount, names = name) => fc.array(fc.tuple(names, amount), { minLength: 1, maxLength: 4 });
const threads = fc.integer({ min: 1, max: 12 });

const block = (entries, indent) => entries.map(([key, value]) => `${" ".repeat(indent)}${key}: ${value}\n`).join("");
const nested = (entries) => `distributed:\n  worker:\n    resources:\n${block(entries, 6)}`;
const LAYOUTS = [
  (a) => nested(a),
  (a, b) => nested([...a, ...b]),
  (a) => `distributed: {worker: {resources: {${a.map(([key, value]) => `"${key}": ${value}`).join(", ")}}}}\n`,
  (a, b) => `base: &base\n${block(a, 2)}${nested([["<<", "*base"], ...b])}`,
  (a, b) => `base: &base\n${block(a, 2)}${nested([...b, ["<<", "*base"]])}`,
  (a, b) => `one: &one\n${block(a, 2)}two: &two\n${block(b, 2)}${nested([["<<", "[*one, *two]"]])}`,
  (a) => `base: &base\n${block(a, 2)}distributed:\n  worker:\n    resources: *base\n`,
  (a, b) => nested(a) + nested(b),
  (a, b) => `${nested(a)}    resources:\n${block(b, 6)}`,
];
const ODD_LAYOUTS = [
  (a) => `resources:\n${block(a, 2)}`,
  (a) => `distributed.worker.resources:\n${block(a, 2)}`,
  (a) => nested(a).replace("worker", "workers"),
  (a) => `${nested(a)}distributed:\n  version: 2\n`,
  (a) => nested([...a, ["on", "1"]]),
  (a) => nested(a).replace("      ", "\t"),
  (a) => nested(a).replace(/: (?=.*\n$)/, ":\t"),
  (a) => `${nested(a)}---\n`,
];
const SAVED = [
  (text) => `---\n${text}...\n`,
  (text) => `\ufeff${text}`,
  (text) => text.replaceAll("\n", "\r\n"),
  (text) => text.trimEnd(),
];

const yamlWorker = fc
  .tuple(
    often(oneOf(...LAYOUTS), oneOf(...ODD_LAYOUTS), 8),
    pairs(yamlAmount),
    pairs(yamlAmount),
    threads,
    often(oneOf(String), oneOf(...SAVED)),
  )
  .map(([layout, a, b, nthreads, save]) => ({
    extension: "yaml",
    nthreads,
    text: save(`nthreads: ${nthreads}\n${layout(a, b)}`),
  }));

const items = (entries, separator) => entries.map((entry) => entry.join("=")).join(separator);
const VARIABLE = "DASK_DISTRIBUTED__WORKER__RESOURCES";
const variables = (entries) =>
  entries.map(([key, value]) => `${VARIABLE}__${key.replace(/\W/g, "_").toUpperCase()}=${value}`);
const dict = (entries) => `${VARIABLE}='{${entries.map(([key, value]) => `"${key}": ${value}`).join(", ")}}'`;
/** Each takes two lists of resources, and the command. */
const LAUNCHES = [
  (a, _, run) => `${run} --resources "${items(a, " ")}"`,
  (a, _, run) => `${run} \\\n  --resources=${items(a, ",")}  # comment`,
  (a, b, run) => `${run} --resources '${items(a, ", ")}' --resources ${items(b, ",")}`,
  (a, b, run) => `R="${items(a, " ")}"\nR+=",${items(b, ",")}"\n${run} --resources "\${R}"`,
  (a, _, run) => `ARGS=(--resources "${items(a, " ")}")\n${run} "\${ARGS[@]}"`,
  (a, _, run) => `ARGS="--resources ${items(a, ",")}"\neval "${run} $ARGS"`,
  (a, _, run) => `export ${variables(a).join(" ")}\n${run}`,
  (a, b, run) => `${variables(a).join("\n")}\n${variables(b).join(" ")} ${run}`,
  (a, _, run) => `set -a\n${dict(a)}\n${run} --resources ""`,
  (a, b, run) => `export ${dict(a)}\n${run} --resources ${items(b, ",")}`,
];
const ODD_LAUNCHES = [
  (a, _, run) => `${run} --resources ${items(a, " ")}`,
  (a, _, run) => `${run} "--resources ${items(a, ",")}"`,
  (a, _, run) => `${run} --resources "${items(a, ";")}"`,
  (a, _, run) => `${run} --resources "${items(a, ",").replace("=", " = ")}"`,
  (a, _, run) => `ARGS="--resources '${items(a, " ")}'"\n${run} $ARGS`,
  (a, _, run) => `export ${variables(a).join(" ").replaceAll("__", "_")}\n${run}`,
  (a, _, run) => `export ${VARIABLE}="${items(a, ",")}"\n${run}`,
];

const scriptWorker = fc
  .tuple(
    often(oneOf(...LAUNCHES), oneOf(...ODD_LAUNCHES), 8),
    pairs(numberText),
    pairs(numberText),
    oneOf("dask worker", "dask-worker"),
    often(threads, words("1.5 500m 04 +2"), 15),
    often(
      oneOf("", " --nworkers 2", " --nworkers=1"),
      oneOf(
        ...[
          " --nprocs 2",
          " --nworkers 0",
          " --nworkers 2 --no-nanny",
          " --nthread 2",
          " --n-workers 2",
          " --memory 1G",
        ],
        ...[
          " --memory-limt 1G",
          " --contact-address tcp://127.0.0.1:1",
          " --listen-address tcp://127.0.0.1:1 --host a",
        ],
      ),
      4,
    ),
  )
  .map(([launch, a, b, program, nthreads, more]) => {
    const text = launch(a, b, `${program} tcp://127.0.0.1:8786 --nthreads ${nthreads}${more}`);
    return { extension: "sh", text: `#!/bin/bash\n${text}\n` };
  });

const request = fc
  .array(fc.tuple(name, oneOf(1, 1, 1, 2, 3, 0, 0.5, 0.1, 0.3, 0.05, 0.25, 1e-9, 9)), { minLength: 1, maxLength: 2 })
  .map(Object.fromEntries);

const workers = fc.array(often(yamlWorker, scriptWorker, 1), { minLength: 1, maxLength: 2 });

export function generate(cases, seed) {
  return fc.sample(fc.record({ workers, request, inPython: fc.boolean() }), { numRuns: cases, seed, unbiased: true });
}
