import fc from "fast-check";
import { it } from "vitest";
import { lintText } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const VALUES = [
  ...[
    "1",
    "-1",
    "2.5",
    "None",
    "x",
    "R",
    "'é😀'",
    "f'--resources A={x}'",
    "'1h30m'",
    "*x",
    "[R, R]",
    "{**R, 'a-b': '1'}",
  ],
  ...[
    "['--resources', 'A=1 B']",
    "['--resources \"A\\x3d1']",
    "{'resources': R}",
    "{'distributed.worker.resources.a b': x}",
  ],
];
const CALLS = [
  ...["y = PBSCluster(cores=%, memory=%, resource_spec=%)", "y = SLURMCluster(job_extra_directives=%, **%)"],
  ...["y = KubeCluster(resources=%, env=%, worker_command=%)", "y = KubeCluster(make_pod_spec(%, extra_pod_config=%))"],
  ...[
    "y = KubeCluster.from_dict(%)",
    "y = YarnCluster(worker_memory=%)",
    "c = Client(%, memory_limit=%)",
    "c = Client(y)",
  ],
  ...[
    "c.submit(f, resources=%)",
    "dask.annotate(resources=%)",
    "y = LocalCluster(%, resources=%)",
    "y.scale(%)",
    "R = %",
  ],
  ...["y.adapt(minimum=%, maximum=%, interval=%)", "SLURMCluster(worker_extra_args=%)", "SpecCluster(worker=%)"],
  ...["dask.config.set(%)", "os.environ['DASK_DISTRIBUTED__WORKER__RESOURCES__A'] = %", "Worker(**%)"],
];
const DEPLOYMENTS = `from dask_jobqueue import PBSCluster, SLURMCluster
from dask_kubernetes import KubeCluster, make_pod_spec
from dask_yarn import YarnCluster
`;
const program = fc
  .array(fc.tuple(fc.constantFrom(...CALLS), fc.array(fc.constantFrom(...VALUES), { minLength: 3, maxLength: 3 })))
  .map((calls) => calls.map(([call, values]) => call.replaceAll("%", () => values.pop())).join("\n"))
  .map((text) => ["job.py", `import dask\nfrom distributed import *\n${DEPLOYMENTS}R = {'A': 1}\n${text}`]);

const WORDS = [
  ...[
    "\ndask worker",
    "\nsrun dask-worker",
    "--resources",
    "--nthreads",
    "A=1",
    '"A=1 é😀=x"',
    "$R",
    '"$R"',
    "\\\r\n",
    "\nR='A=2 B'\n",
  ],
  ...[
    "\nexport DASK_DISTRIBUTED__WORKER__RESOURCES__A=$R",
    "\nDASK_DISTRIBUTED__WORKER__RESOURCES='{\"a\": x}'",
    "> f",
    "\necho",
  ],
];
const script = fc.array(fc.constantFrom(...WORDS)).map((words) => ["start.sh", `dask worker ${words.join(" ")}`]);

it("reads Dask in any script or program, and keeps every span inside the file", { timeout: 0 }, async () => {
  const property = fc.asyncProperty(fc.oneof(program, script), async ([name, text]) => {
    expectSpansInside(await lintText(name, text));
  });
  await fc.assert(property, fuzzing(100));
});
