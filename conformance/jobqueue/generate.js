// Random dask-jobqueue clusters: settings shared between the call and a config file, and one scale() or adapt().
import fc from "fast-check";

const oneOf = (...values) => fc.constantFrom(...values);
const seldom = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 15 }, { arbitrary: rare, weight: 1 });
const maybe = (arbitrary) => fc.oneof(fc.constant(undefined), arbitrary);
const rarely = (arbitrary) => seldom(fc.constant(undefined), arbitrary);
const count = (max) => fc.integer({ min: 1, max });
const listOf = (...items) => maybe(fc.uniqueArray(oneOf(...items), { maxLength: 2 }));

const COMMON = {
  cores: seldom(count(40), oneOf("4")),
  memory: seldom(oneOf("2GB", "4GiB", "16 GB", "24G", "100GB", "8000MB", 32e9), oneOf(16, "lots")),
  processes: maybe(seldom(count(8), oneOf("2"))),
  worker_extra_args: maybe(
    seldom(
      oneOf(["--resources", "GPU=1"], ["--resources A=2,B=0.5"], ["--resources", "'A=1 B=2'"], ["--lifetime", "55m"]),
      oneOf(["--resources", "A=1 B=2"], ["--nprocs", "2"], "--resources GPU=1", ["--resources", "GPU"]),
    ),
  ),
};

const SYSTEMS = {
  SLURMCluster: {
    job_cpu: maybe(count(40)),
    job_mem: maybe(oneOf("4G", "16GB", "64000", "0")),
    job_extra_directives: listOf("--gres=gpu:1", "--mem-per-cpu=1G", "--mem=8G", "-c 8", "--cpus-per-task=16"),
    job_directives_skip: listOf("--mem", "--mem=", "--cpus-per-task", "-J"),
  },
  PBSCluster: {
    resource_spec: maybe(oneOf("select=1:ncpus=8:mem=16GB", "select=1:ncpus=36:mem=109gb", "nodes=1:ppn=4,mem=4000mb")),
  },
  SGECluster: {
    resource_spec: oneOf("m_mem_free=2G", "h_vmem=8G"),
    job_extra_directives: oneOf(["-pe smp 4"], ["-pe shm 16", "-V"]),
  },
  LSFCluster: { ncpus: maybe(count(40)), mem: rarely(oneOf("16GB")) },
};

const wrongKeys = (...names) => Object.fromEntries(names.map((name) => [name, rarely(count(4))]));

/** Only a call can have these. */
const IN_CALL = {
  nanny: rarely(oneOf(false)),
  threads: rarely(count(4)),
  ...wrongKeys("process", "memroy", "n_worker"),
};

const memory = oneOf("50GB", "200GiB", "1TB");
const resize = fc.oneof(
  fc.record({
    method: oneOf("scale"),
    amounts: fc.oneof(
      ...Object.entries({ n: count(50), jobs: count(9), job: count(9), cores: count(200), memory }).map(
        ([name, value]) => fc.record({ [name]: value }),
      ),
    ),
  }),
  fc.record({
    method: oneOf("adapt"),
    amounts: fc.oneof(
      fc.record({ minimum: count(3), maximum: fc.integer({ min: 3, max: 40 }) }),
      fc.record({ minimum_jobs: count(2), maximum_jobs: fc.integer({ min: 2, max: 9 }) }),
      fc.record({ minimum: count(9), maximum: count(9) }),
      fc.record({ minimum_jobs: count(5), maximum_jobs: count(5) }),
      fc.record({ maximum_cores: count(400) }),
      fc.record({ maximum_memory: memory }),
    ),
  }),
);

function caseOf(className) {
  const settings = fc.record({ ...COMMON, ...SYSTEMS[className] });
  const places = fc.array(oneOf("call", "call", "config", "both"), { minLength: 10, maxLength: 10 });
  return fc.tuple(settings, places, fc.record(IN_CALL), resize).map(([values, where, own, resizing]) => {
    const [call, config] = [{}, {}];
    for (const [index, [name, value]] of Object.entries(values).entries()) {
      if (value === undefined) continue;
      if (where[index] !== "config") call[name] = value;
      if (where[index] === "config") config[name.replaceAll("_", "-")] = value;
      // The call must win over this.
      else if (where[index] === "both" && name === "cores") config.cores = 64;
    }
    for (const [name, value] of Object.entries(own)) if (value !== undefined) call[name] = value;
    return { className, system: className.slice(0, -7).toLowerCase(), arguments: call, config, ...resizing };
  });
}

export function generate(cases, seed) {
  return fc.sample(fc.oneof(...Object.keys(SYSTEMS).map(caseOf)), { numRuns: cases, seed });
}
