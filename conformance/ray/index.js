// Compares resource-lint with real local Ray clusters, and with the node types that Ray's autoscaler makes of a RayCluster.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { lint } from "../../dist/index.js";
import { generate } from "./generate.js";

/** How many times each program is started. */
const COPIES = 5;

const ENVIRONMENT = {
  RAY_USAGE_STATS_ENABLED: "0",
  RAY_enable_worker_prestart: "0",
  RAY_prestart_worker_first_driver: "0",
  RAY_memory_monitor_refresh_ms: "0",
  RAY_raylet_start_wait_time_s: "120",
  RAY_worker_register_timeout_seconds: "300",
  RAY_health_check_failure_threshold: "100",
};

/**
 * Ray looks for a route to the outside as it starts, so it gets a network of its own with only loopback. It gets its
 * own process ids too, so that nothing outlives the run.
 */
function runEngine(input, scratch) {
  const isolated = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const python = [process.env.PYTHON ?? "python3", fileURLToPath(new URL("engine.py", import.meta.url)), scratch];
  execFileSync("unshare", [...isolated, "sh", "-c", 'ip link set lo up && "$@"', "sh", ...python], {
    input: JSON.stringify(input),
    env: { ...process.env, ...ENVIRONMENT },
    stdio: ["pipe", "ignore", "inherit"],
  });
  return JSON.parse(readFileSync(join(scratch, "results.json"), "utf8"));
}

async function lintProgram(nodes, { program }, cwd) {
  const lines = nodes.map((flags, index) => `ray start ${index ? "--address=127.0.0.1:6379" : "--head"} ${flags}\n`);
  writeFileSync(join(cwd, "start.sh"), lines.join(""));
  writeFileSync(join(cwd, "program.py"), `import ray\nray.init(address="auto")\n${program}`);
  const { findings, requests } = await lint({ cwd, config: false });
  const errors = findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule);
  return {
    errors,
    warns: findings.length > errors.length,
    verdict: requests[0]?.verdict,
    capacity: requests[0]?.capacity,
  };
}

function programAgrees({ meter, pipeline }, { outcome, concurrency }, { errors, warns, verdict, capacity }) {
  if (pipeline) return errors.length === 0 && warns === (outcome === "pending");
  const isRefused = errors.some((rule) => rule !== "unplaceable");
  if (isRefused || outcome === "refused" || outcome === "accepted") return isRefused === (outcome === "refused");
  if (outcome === "pending") return verdict === "infeasible" && errors.length > 0;
  const most = Math.min(capacity ?? COPIES, COPIES);
  // Ray places one group after another and moves none, so it may hold fewer than would fit.
  return verdict === "feasible" && errors.length === 0 && (meter ? concurrency === most : concurrency <= most);
}

async function lintManifest(manifest, cwd) {
  const stdin = { filename: "cluster.json", content: JSON.stringify(manifest, undefined, 1) };
  const { findings, pools } = await lint({ cwd, stdin, config: false });
  const said = findings.map(({ rule, severity }) => `${severity} ${rule}`);
  return { said, pools: pools.map(({ name, resources, adapt }) => ({ name, resources, adapt })) };
}

function manifestAgrees({ spec }, { refused, types }, { said, pools }) {
  const hasError = said.some((finding) => finding.startsWith("error"));
  if (refused || hasError) return Boolean(refused) === hasError;
  const counted = (resources) =>
    Object.fromEntries(Object.entries(resources).filter(([name, amount]) => amount && !name.startsWith("node:")));
  return [spec.headGroupSpec, ...spec.workerGroupSpecs].every(({ groupName, template }) => {
    const { resources, min_workers: minimum, max_workers: maximum } = types[groupName ?? "headgroup"];
    const pool = pools.find(({ name }) => name === `random/${groupName ?? "head"}`);
    const ours = counted(pool.resources);
    // The operator counts MIG slices, and the autoscaler does not.
    const hasSlices = template.spec.containers[0].resources.limits["nvidia.com/mig-1g.5gb"];
    if (hasSlices && resources.GPU === undefined && said.includes("warning ray-unmapped-accelerator")) delete ours.GPU;
    return (
      isDeepStrictEqual(ours, counted(resources)) && (!groupName || isDeepStrictEqual(pool.adapt, { minimum, maximum }))
    );
  });
}

async function refusesSettings({ start, launcher }, cwd) {
  const stdin = start
    ? { filename: "start.sh", content: `ray start --head ${start.join(" ")}\n` }
    : { filename: "cluster.yaml", content: stringify(launcher) };
  const { findings } = await lint({ cwd, stdin, config: false });
  return findings.some(({ severity }) => severity === "error");
}

export async function compare({ cases, seed }) {
  const { clusters, manifests, settings } = generate(cases, seed);
  const scratch = mkdtempSync(join(tmpdir(), "ray-"));
  try {
    const real = runEngine({ clusters, manifests, settings, copies: COPIES }, scratch);
    const cwd = join(scratch, "project");
    mkdirSync(cwd);
    // A text that is piped in is judged with the files of its working directory.
    const empty = mkdtempSync(join(scratch, "empty-"));
    const disagreements = [];
    for (const [index, { nodes, cases: programs }] of clusters.entries()) {
      for (const [place, one] of programs.entries()) {
        const [theirs, ours] = [real.clusters[index][place], await lintProgram(nodes, one, cwd)];
        if (!programAgrees(one, theirs, ours)) disagreements.push({ nodes, program: one.program, real: theirs, ours });
      }
    }
    const total = real.clusters.flat().length;
    const agreeing = total - disagreements.length;
    for (const [index, manifest] of manifests.entries()) {
      const [theirs, ours] = [real.manifests[index], await lintManifest(manifest, empty)];
      if (!manifestAgrees(manifest, theirs, ours)) disagreements.push({ spec: manifest.spec, real: theirs, ours });
    }
    for (const [index, one] of settings.entries()) {
      const [theirs, ours] = [real.settings[index], await refusesSettings(one, empty)];
      if (theirs !== ours) disagreements.push({ ...one, real: theirs, ours });
    }
    const outcomes = ["runs", "pending", "refused", "accepted"].map(
      (outcome) => `${real.clusters.flat().filter((one) => one.outcome === outcome).length} ${outcome}`,
    );
    const refused = real.manifests.filter((one) => one.refused).length;
    console.log(`ray: ${agreeing} of ${total} programs agree (${outcomes.join(", ")})`);
    console.log(`ray: ${manifests.length} cases are RayClusters (${refused} refused)`);
    const wrong = real.settings.filter(Boolean).length;
    console.log(`ray: ${settings.length} are options of ray start and launcher files (${wrong} refused)`);
    return { version: `Ray ${real.version}`, total: total + manifests.length + settings.length, disagreements };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
