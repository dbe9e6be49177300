import type { Entry, Node } from "../../../value/node.js";
import { entriesOf } from "../../../value/node.js";
import { SETTING_OPTIONS } from "../read/launch.js";
import { addDataprocJob, readDataprocCluster } from "./dataproc.js";
import { type Found, nameIn } from "./found.js";
import { entryOf, field, layerIn, settingOf, unreadLayer, wordIn, wordOf } from "./tree.js";

/** Its arguments become spark-submit's options of the same names. Its connection holds the master. */
function readSubmit(node: Node, { value: at }: Entry, found: Found): void {
  const options = entriesOf(node).flatMap(({ name, key: keyAt, value }) => {
    const key = SETTING_OPTIONS.get(`--${name.replaceAll("_", "-")}`);
    // Airflow leaves out an argument that is None, 0 or empty.
    return key && (value.kind !== "scalar" || value.value) ? settingOf(key, name, keyAt, value) : [];
  });
  const unread = entriesOf(node).find(({ key }) => wordOf(key).value === undefined);
  const file = wordIn(node, "application", "file");
  found.launches.push({
    name: nameIn(node, at, "taskid", "name"),
    at,
    layers: [layerIn(field(node, "conf")), { settings: options, open: unread && unreadLayer(unread.key).open }],
    scope: "partial",
    python: file && /\.(py|jar)$/.test(file.text) ? file.text.endsWith(".py") : undefined,
    entryPoint: { file, mainClass: wordIn(node, "javaclass", "classname")?.value },
    propertiesFile: wordIn(node, "propertiesfile"),
  });
}

/**
 * Reads the arguments of an operator that does not take an API's own objects, and says whether they were that.
 * `operator` names its class, as in the YAML of dag-factory.
 */
export function readOperator(node: Node, found: Found): boolean {
  const operator = entryOf(node, "operator");
  if (!operator) return false;
  const [name, at] = [wordOf(operator.value).text, operator.value];
  if (/(Spark(Submit|Sql|JDBC)|Livy)Operator$/.test(name)) readSubmit(node, operator, found);
  else if (
    /(ClusterGenerator|Dataproc(ClusterCreate|CreateCluster)Operator)$/.test(name) &&
    !field(node, "clusterconfig")
  )
    readDataprocCluster(node, wordIn(node, "clustername"), at, found);
  else if (/Data[Pp]roc(Submit)?(Py)?Spark(Sql)?(Job)?Operator$/.test(name)) {
    const job = {
      name: wordIn(node, "taskid")?.value,
      at,
      python: name.includes("PySpark"),
      entryPoint: { file: wordIn(node, "main"), mainClass: wordIn(node, "mainclass")?.value },
      properties: field(node, "dataprocproperties", "dataprocsparkproperties", "dataprocpysparkproperties"),
    };
    addDataprocJob(job, "dataproc", wordIn(node, "clustername"), found);
  } else return false;
  return true;
}
