import { describe, expect, it } from "vitest";
import { lint } from "../src/index.js";
import { findMeantDevice } from "../src/model/devices.js";
import { lintFiles, rulesOf } from "./support/project.js";

describe("a Compose service's resources", () => {
  const compose = (fields: string, command = "dask worker tcp://hub:8786") =>
    `services:\n  worker:\n    image: python\n    command: ${command}\n    ${fields}\n`;

  it.each([
    ["mem_limit: 4096", "give it the unit m or g"],
    ["mem_limt: 4g", "write mem_limit"],
    ["mem_limit: 1g\n    mem_reservation: 2g", "lower mem_reservation, or raise mem_limit"],
    ["shm_size: ${SHARED:-2Gi}", "write 2g"],
    ["deploy: { resources: { limits: { cpus: 500m } } }", "write 0.5"],
    ["deploy: { resources: { limits: { cpu: 2 } } }", "write cpus"],
    ["deploy: { resources: { limit: { cpus: 2 } } }", "write limits"],
    [
      "deploy: { resources: { limits: { memory: 1g }, reservations: { memory: 2g } } }",
      "lower the reservation, or raise the limit",
    ],
  ])("refuses %j", async (fields, help) => {
    const { findings } = await lintFiles({ "compose.yaml": compose(fields) });
    expect(findings).toMatchObject([{ rule: "compose-resources", help }]);
  });

  it.each([
    "mem_limit: 4GiB\n    memswap_limit: -1\n    x-cpus: 4",
    "mem_limit: 0\n    mem_reservation: 2g",
    "mem_limit: ${MEMORY}\n    cpus: '1.5'",
    "deploy: { replicas: '2', resources: { reservations: { devices: [{ capabilities: [gpu], count: all }] } } }",
  ])("takes %j", async (fields) => {
    expect(rulesOf(await lintFiles({ "compose.yaml": compose(fields) }))).toEqual([]);
  });

  it("leaves a project with no engine alone", async () => {
    const text = `services:\n  db:\n    image: postgres\n    mem_limit: 4Gi\n`;
    expect(rulesOf(await lintFiles({ "compose.yaml": text }, { allowEmpty: true }))).toEqual([]);
  });
});

describe("a misspelt shell variable", () => {
  it.each([
    ["THREADS=4\nN=${THRAEDS}", ["misspelt-variable"]],
    ["export threads=4\nN=$THREADS", ["misspelt-variable"]],
    ["THREADS=4\necho $THREADS\nN=$THREAD", []],
    ["THREADS=4\nN=${THREAD:?}", []],
    ["THREADS=4\nread THREAD\nN=$THREAD", []],
    ["THREADS=4\nsource /etc/site.sh\nN=$THREAD", []],
    ["export THREADS=$THREAD\nN=$THREAD", []],
    ["THREADS1=4\nN=$THREADS2", []],
  ])("in %j gives %j", async (lines, rules) => {
    expect(rulesOf(await lintFiles({ "a.sh": `${lines}\ndask worker tcp://hub:8786 --nthreads $N\n` }))).toEqual(rules);
  });
});

describe("a misspelt device", () => {
  it("is told from other plugins' names", () => {
    const slips = ["nvidia.com/GPU", "nvida.com/gpu", "nvidia/gpu", "aws.amazon.com/neuroncores"];
    const others = ["nvidia.com/vgpu", "nvidia.com/gpumem", "amd.com/npu", "huawei.com/Ascend910B", "intel.com/gpu"];
    expect([...slips, ...others].filter(findMeantDevice)).toEqual(slips);
  });

  it("is reported once for a SparkApplication, with no fix of its amount", async () => {
    const { findings } = await lint({ cwd: "fixtures/cases/settings/device-name-near-miss", config: false });
    expect(findings).toMatchObject([{ rule: "misspelt-device", fix: null }]);
  });
});

it("checks the amounts of a SparkConnect's server", async () => {
  const text = `apiVersion: sparkoperator.k8s.io/v1alpha1
kind: SparkConnect
metadata: { name: connect }
spec:
  sparkVersion: 4.0.0
  executor: { cores: 1 }
  server:
    template:
      spec:
        containers: [{ name: server, resources: { requests: { memory: 3Gi }, limits: { memory: 1Gi } } }]
`;
  expect(rulesOf(await lintFiles({ "connect.yaml": text }))).toEqual(["k8s-request-limit"]);
});
