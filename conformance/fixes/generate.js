// Files with one fixable fault, in every carrier, written in place or reached through a variable that has another use.
import fc from "fast-check";
import { pick } from "../choices.js";

/** Stands for the faulty text until a case is complete. */
const SLOT = "@@@";

const indent = (text, by) => text.replace(/^(?=.)/gm, " ".repeat(by));
const doubleQuoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
const notebook = (source) =>
  JSON.stringify({
    nbformat: 4,
    metadata: { kernelspec: { language: "python" } },
    cells: [{ cell_type: "code", source: source.split(/(?<=\n)/) }],
  });
const pod = (fields) =>
  `apiVersion: v1\nkind: Pod\nmetadata:\n  name: w\nspec:\n  containers:\n  - name: w\n    image: dask\n${indent(fields, 4)}\n`;
const configMap = (name, text) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  ${name}: |\n${indent(text, 4)}`;

/** Each way gives the lines around a use. The first writes the literal in place, and so may be fixed. */
const SHELL_WAYS = [
  (use) => `${use(SLOT)}\necho other ${SLOT.length}`,
  (use) => `V=${SLOT}\n${use("$V")}\necho other $V`,
  (use) => `V="${SLOT}"\nW=$V\n${use("${W}")}\ncase $V in *) echo other "$V";; esac`,
  (use) => `V=\${V:-${SLOT}}\n${use("$V")}\necho other $V`,
  (use) => `for V in ${SLOT}; do\n${use("$V")}\necho other $V\ndone`,
  (use) => `go() {\n${use("$1")}\necho other $1\n}\ngo ${SLOT}`,
];
const MAKE_WAYS = [
  (use) => `all:\n\t@${use(SLOT)}\n`,
  ...["=", ":=", "?="].map((sign) => (use) => `V ${sign} ${SLOT}\nall:\n\t@${use("$(V)")}\n\t@echo other $(V)\n`),
];
const PYTHON_WAYS = [
  (use) => `${use(`"${SLOT}"`)}\nprint("other")`,
  (use) => `results = [${use(`"${SLOT}"`)} for _ in range(2)]\nprint("other", len(results))`,
  (use) => `V = "${SLOT}"\nprint("other", repr(V))\n${use("V")}`,
  (use) => `D = {"k": "${SLOT}"}\n${use('D["k"]')}\nprint("other", D)`,
  (use) => `V = "${SLOT}"\n${use("str(V)")}\nprint("other", repr(V))`,
  (use) => `V = "${SLOT}"\n${use('f"{V}"')}\nprint("other", repr(V))`,
  (use) => `V = os.environ.get("SIZE", "${SLOT}")\n${use("V")}\nprint("other", repr(V))`,
];

/** Each is a path, a function that makes the file, and the interpreter that runs it, if one does. */
const SCRIPT_CARRIERS = [
  ["run.sh", (script) => `#!/bin/bash\n${script}\n`, "bash"],
  ["run.sh", (script) => `#!/bin/bash\nbash -c '${script.replaceAll("'", `'"'"'`)}'\n`, "bash"],
  ["job.sbatch", (script) => `#!/bin/bash\n#SBATCH --nodes=1\n${script}\n`, "bash"],
  ["run.py", (script) => `import subprocess\nsubprocess.run("""${script}\n""", shell=True)\n`, "python3"],
  [".github/workflows/w.yml", (script) => `on: push\njobs:\n  j:\n    steps:\n    - run: |\n${indent(script, 8)}\n`],
  [".gitlab-ci.yml", (script) => `j:\n  script:\n  - |\n${indent(script, 4)}\n`],
  [
    "compose.yaml",
    (script) =>
      `services:\n  s:\n    image: x\n    command: ${JSON.stringify(["sh", "-c", script.replaceAll("$", "$$$$")])}\n`,
  ],
  ["Dockerfile", (script) => `FROM x\nCMD ${JSON.stringify(["sh", "-c", script])}\n`],
  ["pod.yaml", (script) => pod(`command: [sh, -c]\nargs:\n- |\n${indent(script, 2)}`)],
  ["map.yaml", (script) => configMap("run.sh", `${script}\n`)],
  ["book.ipynb", (script) => notebook(`%%bash\n${script}\n`)],
];
const PROGRAM_CARRIERS = [
  ["job.py", (code) => code, "python3"],
  ["run.sh", (code) => `#!/bin/bash\npython3 - <<'EOF'\n${code}EOF\n`, "bash"],
  ["book.ipynb", notebook],
  ["map.yaml", (code) => configMap("job.py", code)],
];

/** A fault gives its wrong and its right text. */
const SIZES = pick({ wrong: "4GiB", right: "4g" }, { wrong: "8", right: "8g" });
const SUBMITS = pick(
  (size) => `spark-submit --executor-memory ${size} app.py`,
  (size) => `spark-submit --conf "spark.executor.memory=${size}" app.py`,
  (size) => `spark-submit --conf spark.executor.memory=${size} app.py`,
);
const FIELDS = pick(
  { wrong: "8786", right: '"8786"', write: (value) => `env:\n- name: PORT\n  value: ${value}` },
  { wrong: "4GiB", right: "4Gi", write: (value) => `resources:\n  limits:\n    memory: ${value}` },
);
const APPLIES = pick(
  (manifest) => `kubectl apply -f - <<EOF\n${manifest}EOF`,
  (manifest) => `echo ${doubleQuoted(manifest)} | kubectl apply -f -`,
  (manifest) => `echo '${manifest}' | kubectl apply -f -`,
);
const CALLS = pick(
  {
    wrong: "spread",
    right: "SPREAD",
    head: "from ray.util.placement_group import placement_group",
    use: (value) => `placement_group([{"CPU": 1}], strategy=${value})`,
  },
  {
    wrong: "4GiB",
    right: "4g",
    head: "from pyspark import SparkConf",
    use: (value) => `SparkConf().set("spark.executor.memory", ${value})`,
  },
  {
    wrong: '"2"',
    right: "2",
    head: 'from dask.distributed import Client\nclient = Client("tcp://s:8786")',
    use: (value) => `client.submit(len, resources={"gpu": ${value}})`,
  },
);

const worker = (fields) => pod(`args: [dask, worker, s:1]\n${fields}`);
const wayAmong = (ways, inPlace = 1) =>
  fc
    .oneof(fc.nat(inPlace - 1), fc.nat(ways.length - 1))
    .map((index) => ({ way: ways[index], isInPlace: index < inPlace }));

function caseOf([path, wrap, interpreter], inner, { wrong, right }, isInPlace) {
  // A fault that is a whole string takes the place of the quotes too.
  const fill = (value) => wrap(inner.replace(wrong.startsWith('"') ? `"${SLOT}"` : SLOT, value));
  return { path, interpreter, wrong, right, text: fill(wrong), mended: isInPlace ? fill(right) : undefined };
}

const commands = fc
  .tuple(pick(...SCRIPT_CARRIERS), wayAmong(SHELL_WAYS), SUBMITS, SIZES)
  .map(([carrier, { way, isInPlace }, use, size]) => caseOf(carrier, way(use), size, isInPlace));
const manifests = fc
  .tuple(pick(...SCRIPT_CARRIERS), wayAmong(SHELL_WAYS), APPLIES, FIELDS)
  .map(([carrier, { way, isInPlace }, apply, field]) =>
    caseOf(
      carrier,
      way((value) => apply(worker(field.write(value)))),
      field,
      isInPlace,
    ),
  );
const recipes = fc
  .tuple(wayAmong(MAKE_WAYS), SUBMITS, SIZES)
  .map(([{ way, isInPlace }, use, size]) => caseOf(["Makefile", (text) => text, "make"], way(use), size, isInPlace));
const programs = fc
  .tuple(pick(...PROGRAM_CARRIERS), wayAmong(PYTHON_WAYS, 2), CALLS)
  .map(([carrier, { way, isInPlace }, call]) =>
    caseOf(carrier, `import os\n${call.head}\n${way(call.use)}\n`, call, isInPlace),
  );

const SCALA = (body) => `import org.apache.spark.SparkConf\nobject J {\n${body}\n}\n`;
const settings = fc
  .tuple(
    pick(
      ["spark-defaults.conf", `spark.executor.memory ${SLOT}\n`, true],
      ["map.yaml", configMap("spark-defaults.conf", `spark.executor.memory ${SLOT}\n`), true],
      ["J.scala", SCALA(`val c = new SparkConf().set("spark.executor.memory", "${SLOT}")`), true],
      [
        "J.scala",
        SCALA(`val v = "${SLOT}"\nprintln(v)\nval c = new SparkConf().set("spark.executor.memory", v)`),
        false,
      ],
      ["spark-env.sh", `export SPARK_WORKER_MEMORY=${SLOT}\n[ "$SPARK_WORKER_MEMORY" = 1 ] && echo other\n`, false],
      ["Dockerfile", `FROM x\nENV V=${SLOT}\nRUN echo $V\nCMD spark-submit --executor-memory $V app.py\n`, false],
      [
        "pod.yaml",
        pod(`env: [{name: V, value: "${SLOT}"}]\ncommand: [spark-submit, --executor-memory, $(V), a.py, $(V)]`),
        false,
      ],
    ),
    SIZES,
  )
  .map(([[path, text, isInPlace], size]) => caseOf([path, (same) => same], text, size, isInPlace));

/** `mended` is the only text that a fix may make of `text`; without it, no fix may change the file. */
export const fixCases = fc.oneof(commands, commands, manifests, recipes, programs, settings);
