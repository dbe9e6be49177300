import fc from "fast-check";
import { it } from "vitest";
import { mutated } from "../support/mutate.js";
import { lintText } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const SAMPLES = {
  "compose.yaml": [
    "x-a: &a\n  image: spark\n  environment:\n    - SPARK_WORKER_MEMORY=${M:-8g}\n    - SPARK_MODE=worker\nservices:\n  a:\n    <<: *a\n    mem_limit: 1g\n  b:\n    extends: a\n    command: >\n      sh -c \"dask worker $$S --nprocs 2\n      --resources 'a-b=1'\"\n    deploy: {replicas: 2}\n",
  ],
  Dockerfile: [
    'ARG V=1.5\nFROM x:$V AS a\nARG V\nENV N=$V \\\n  # c\n  SPARK_WORKER_CORES="x y"\nRUN <<EOF\nspark-submit --executor-memory $N a.py\nEOF\nFROM a\nENTRYPOINT ["dask", "worker"]\nCMD ["--nthreads", "1.5"]\n',
    'FROM x\nENV M 4\nRUN echo "spark.executor.memory $M" >> spark-defaults.conf\nCMD dask worker \\\n --nprocs $M\n',
  ],
  Makefile: [
    "M ?= 4\nexport N := $(M).5\ndefine run\n\t@spark-submit --executor-memory $(1) \\\n\t  a.py\nendef\nifeq ($(A),b)\nM += x\nendif\na: M = 2\na b: c ; dask worker --nthreads $$N\n\t$(call run,${M})\n",
  ],
  "ci.yml": [
    "env: {N: 1.5}\njobs:\n  a:\n    services:\n      w: {image: spark, options: -m 1g, env: {SPARK_WORKER_MEMORY: 2g}}\n    steps:\n      - run: |\n          dask worker --nthreads ${{ env.N }} \\ \n            --nprocs ${{ matrix.n }}\n",
  ],
  ".gitlab-ci.yml": [
    "variables: {M: 4, N: $M}\n.a:\n  script: [spark-submit --executor-memory $N a.py]\nb:\n  extends: [.a, b]\n  before_script:\n    - !reference [.a, script]\n    - docker run -m1g -e A=1 x dask worker --memory-limit 2GB\n",
  ],
  "go.sh.j2": [
    "{# c #}\n{% for w in all %}\ndask worker {{ w }} \\\n{% if a %}\n --nprocs 2 \\\n{% endif %}\n --nthreads 1.5\n{% endfor %}\ncat > spark-env.sh <<EOF\nSPARK_WORKER_CORES=${N:-1.5}\nEOF\n",
  ],
  "workers.yaml.tmpl": [
    "resources:\n{{ if .A }}\n  gpu: 1\n{{ else }}\n  gpu: {{ .N }}\n{{ end }}\n  a-b: -1\n  c: <n>\n",
  ],
  "spark-defaults.conf.template": [
    "spark.executor.memory HEAP\n<% if a %>\nspark.task.cpus 2\n<% end %>\nspark.executor.cores 1.5\n",
  ],
};

it.each(Object.entries(SAMPLES))("reads any %s without a crash", { timeout: 0 }, async (name, samples) => {
  const property = fc.asyncProperty(mutated(samples), async (text) => expectSpansInside(await lintText(name, text)));
  await fc.assert(property, fuzzing(20));
});
