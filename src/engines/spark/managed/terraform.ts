// Terraform's resources for EMR, Dataproc and Databricks follow the platforms' APIs, but for a few names.
import { decode, listPairs, makeObject, makeRecord, spell } from "../../../syntax/hcl/functions.js";
import { type Node, nodeAt, scalarOf, stringAt } from "../../../value/node.js";

const API_NAMES = new Map([
  ["configurations_json", "configurations"],
  ["step", "steps"],
  ["machine_type", "machine_type_uri"],
  ["override_properties", "properties"],
  ["preemptible_worker_config", "secondary_worker_config"],
  ["spark_config", "spark_job"],
  ["pyspark_config", "pyspark_job"],
]);

function rename(node: Node): Node {
  if (node.kind !== "mapping") return node.kind === "sequence" ? { ...node, items: node.items.map(rename) } : node;
  const pairs = listPairs(node).map(([key, value]) => {
    const name = API_NAMES.get(spell(key).text) ?? spell(key).text;
    return [scalarOf(key, name), name === "configurations" ? decode(value) : rename(value)];
  });
  return makeObject(node, pairs, node.open);
}

/** A resource as the API's object. Any other document stays as it is. */
export function fromTerraform(document: Node): Node {
  const [type, values, label] = [stringAt(document, "terraform"), nodeAt(document, "values"), nodeAt(document, "name")];
  if (!type || !values || !label) return document;
  const [body, name] = [rename(values), nodeAt(values, "name") ?? label];
  const emr: Record<string, Node> = type.includes("_instance_")
    ? { instance_role: scalarOf(label, "TASK") }
    : { name, instances: body };
  const added = makeRecord(label, type.includes("emr") ? emr : { cluster_name: name });
  return makeObject(label, /emr|dataproc|databricks/.test(type) ? [added, body].flatMap((one) => listPairs(one)) : []);
}
