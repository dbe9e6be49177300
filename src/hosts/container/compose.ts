// The limits and reservations of a Compose service. The rows that are generated are in tables/hosts.json.
import generated from "../../../tables/hosts.json";
import { parseDockerSize } from "../../carriers/docker/container.js";
import { COMPOSE_SERVICES } from "../../carriers/topics.js";
import type { AnyRule, Problem, Rule } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import { listFaults } from "../../settings/check.js";
import { refine, type Setting, type Table } from "../../settings/table.js";
import { type Node, nodeAt, scalarValue } from "../../value/node.js";

const ID = "compose-resources";
const LEAST_BYTES = 6 * 2 ** 20;

function readBytes(node: Node | undefined): number {
  return parseDockerSize(String(scalarValue(node))) ?? 0;
}

/** This and the bounds on memory follow the Docker daemon's `verifyPlatformContainerResources`. */
function* findTinyMemory(at: Node): Iterable<Problem> {
  const message = "this is less than 6 MiB, so Docker refuses to start the container";
  if (readBytes(at) > 0 && readBytes(at) < LEAST_BYTES) yield { at, message, help: "give it the unit m or g" };
}

function* findReservationAboveLimit(resources: Node): Iterable<Problem> {
  for (const key of ["memory", "cpus"]) {
    const [at, limit] = [nodeAt(resources, "reservations", key), nodeAt(resources, "limits", key)];
    const read = key === "memory" ? readBytes : (node: Node) => Number(scalarValue(node));
    if (!at || !limit || !(read(limit) > 0 && read(at) > read(limit))) continue;
    const outcome = key === "memory" ? "Docker refuses to start the container" : "the container can never use it all";
    yield {
      at,
      message: `the reservation of ${key} is above its limit, so ${outcome}`,
      related: [{ at: limit, message: "the limit" }],
      help: "lower the reservation, or raise the limit",
      severity: key === "memory" ? "error" : "warning",
    };
  }
}

const SIZE: Setting = {
  also: ["", 0, "0", -1, "-1"],
  unit: {
    name: "a size",
    parse: parseDockerSize,
    help: (text) => `write ${/^[\d.]+[kmgt](?=i$)/i.exec(text)?.[0].toLowerCase() ?? "a size such as 512m or 4g"}`,
  },
};
const MEMORY: Setting = { ...SIZE, validate: findTinyMemory, outcome: "Docker refuses to start the container" };
const CPUS: Setting = {
  type: "number",
  also: [""],
  least: 0,
  help: (text) => `write ${/^\d+m$/.test(text) ? parseInt(text) / 1000 : "a number of CPUs, such as 2 or 0.5"}`,
};
const COUNT: Setting = { type: "count", also: [""] };
const AMOUNTS: Setting = { misplaced: { cpu: "write cpus" }, fields: { cpus: CPUS, memory: MEMORY } };
const DEVICE: Setting = { fields: { count: { type: "count", also: ["all", "", -1], excludes: ["device_ids"] } } };

const SERVICE: Table = {
  ...refine(generated.tables["compose service"], {
    misplaced: { resources: "move it under deploy", memory: "write mem_limit", cpu: "write cpus" },
    fields: {
      cpus: CPUS,
      mem_limit: MEMORY,
      mem_reservation: { ...MEMORY, atMost: ["mem_limit"] },
      memswap_limit: { ...MEMORY, atLeast: ["mem_limit"] },
      shm_size: SIZE,
      scale: COUNT,
      deploy: {
        fields: {
          replicas: COUNT,
          resources: {
            partial: false,
            misplaced: { requests: "write reservations" },
            fields: { limits: AMOUNTS, reservations: refine(AMOUNTS, { fields: { devices: { each: DEVICE } } }) },
            validate: findReservationAboveLimit,
          },
        },
      },
    },
  }),
  readBy: "Compose",
  title: "a service",
  rules: { other: ID },
  partial: true,
  layered: true,
  converts: true,
  isForeign: (name) => name.startsWith("x-"),
};

const composeResources: Rule<readonly Node[]> = {
  id: ID,
  on: COMPOSE_SERVICES,
  severity: "error",
  fixable: "unsafe",
  summary: "A limit or a reservation of a Compose service that Compose or Docker refuses",
  explanation:
    "Sizes are written `512m`, `4g` or `4GiB`, never Kubernetes' `4Gi`, and a bare number is bytes. CPUs are a plain " +
    "number under `cpus`. Memory that is reserved must be within the limit. If one service runs an engine, all are " +
    "checked, since Compose starts none of a file that it refuses. Keys and units were checked with " +
    "`docker compose config`; the bounds follow the Docker daemon.",
  check: memoized((services) => services.flatMap((service) => listFaults(service, SERVICE))),
};

export const RULES: readonly AnyRule[] = [composeResources];
