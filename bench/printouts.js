// What large clusters print: Ray's and Spark's nodes, and Kubernetes' nodes with ten pods each, one in 500 of them pending.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function rayStatus(count) {
  const usage = (nodes) => ` ${16 * nodes}.0/${16 * nodes}.0 CPU\n 0B/${64 * nodes}.00GiB memory\n`;
  const demands = times(16, (index) => ` {'CPU': ${index + 1}.0}: 9+ pending tasks/actors\n`).join("");
  const nodes = times(count, (index) => `\nNode: ${index} (cpu)\n Usage:\n${usage(1)}`).join("");
  return `======== Autoscaler status: 2027-01-01 ========\nActive:\n ${count} cpu\nUsage:\n${usage(count)}\nDemands:\n${demands}${nodes}`;
}

function sparkMaster(count) {
  const sizes = { cores: 16, coresused: 16, memory: 60_000, memoryused: 50_000, resources: {}, state: "ALIVE" };
  const workers = times(count, (index) => ({ id: `worker-${index}`, ...sizes }));
  const activeapps = times(20, (index) => ({ name: `app-${index}`, memoryperexecutor: 20_000, state: "WAITING" }));
  return JSON.stringify({ url: "spark://master:7077", workers, activeapps }, null, 2);
}

function kubernetes(count) {
  const nodes = times(count, (index) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: `node-${index}` },
    status: { allocatable: { cpu: "16", memory: "64Gi", pods: "110" } },
  }));
  const pods = times(count * 10, (index) => {
    const waits = index % 499 === 0;
    const resources = { requests: { cpu: waits ? "8" : "1500m", memory: "4Gi" } };
    const containers = [{ env: [{ name: "ROLE", value: "serve" }], image: "serve:1", name: "main", resources }];
    return {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { labels: { app: "serve" }, name: `pod-${index}`, namespace: "default" },
      spec: { containers, nodeName: waits ? undefined : `node-${index % count}` },
      status: { phase: waits ? "Pending" : "Running" },
    };
  });
  return { apiVersion: "v1", items: [...nodes, ...pods], kind: "List" };
}

export function printouts(directory, count) {
  const list = kubernetes(count);
  writeFileSync(join(directory, "ray-status.txt"), rayStatus(count));
  writeFileSync(join(directory, "spark.json"), sparkMaster(count));
  writeFileSync(join(directory, "kubectl.json"), JSON.stringify(list, null, 4));
  writeFileSync(join(directory, "kubectl.yaml"), stringify(list, { indentSeq: false }));
}
