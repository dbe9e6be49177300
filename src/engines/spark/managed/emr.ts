// The shapes of EMR's API: clusters, steps, and the jobs of EMR on EKS and EMR Serverless.
import { findProgram } from "../../../carriers/launches.js";
import { overlay } from "../../../model/layers.js";
import type { Span } from "../../../model/source.js";
import { unknownWord, type Word } from "../../../model/word.js";
import { splitWords } from "../../../syntax/shell/options.js";
import { itemsOf, type Node } from "../../../value/node.js";
import { explainOpen, type SparkLayer } from "../conf/setting.js";
import { argumentsIn, LAUNCHER, wordOf } from "../read/launch.js";
import type { ManagedCluster, ManagedJob, NodeGroup } from "../topics.js";
import { countIn, entryOf, field, type Found, layerIn, listIn, makeLaunch, nameIn, wordIn } from "./fields.js";

/** What a list of classifications writes into one file. */
function readClassification(list: readonly Node[], name: string): SparkLayer[] {
  return list.flatMap((item) => {
    const classification = wordIn(item, "classification")?.value;
    if (classification === undefined)
      return item.kind === "mapping" && item.entries.length === 0 ? [] : { settings: [], open: explainOpen(item) };
    return classification === name ? layerIn(field(item, "properties", "configurationproperties")) : [];
  });
}

function yarnIn(list: readonly Node[]): SparkLayer {
  const { all, open } = overlay(readClassification(list, "yarn-site"), ({ key }) => key);
  return { settings: [...all.values()], open };
}

/** An instance group, or each type of an instance fleet. */
function readGroups(node: Node, role: string): NodeGroup[] {
  const types = listIn(node, "instancetypeconfigs");
  return (types.length > 0 ? types : [node]).map((one) => {
    const type = wordIn(one, "instancetype") ?? unknownWord(one);
    const yarn = yarnIn(listIn(one, "configurations"));
    return { name: role, type, at: type.at, count: countIn(one, "instancecount"), yarn };
  });
}

const ROLE_KEYS = ["instancerole", "instancegrouptype", "instancefleettype"];

function roleOf(node: Node): string {
  return wordIn(node, ...ROLE_KEYS)?.value?.toLowerCase() ?? "core";
}

/** Executors run on core and task nodes, and on the master only if it is alone. */
function readMachines(instances: Node, listed: readonly Node[]): Pick<ManagedCluster, "groups" | "masters"> {
  const named = ["master", "core", "task"].flatMap((role) =>
    listIn(instances, ...["group", "groups", "fleet", "fleets"].map((kind) => `${role}instance${kind}`)).flatMap(
      (node) => readGroups(node, role),
    ),
  );
  const all = [...named, ...listed.flatMap((node) => readGroups(node, roleOf(node)))];
  const count = countIn(instances, "instancecount");
  const master = wordIn(instances, "masterinstancetype");
  const type = (count === 1 ? master : undefined) ?? wordIn(instances, "slaveinstancetype", "instancetype");
  if (type) all.push({ name: "core", type, at: type.at, count: count && Math.max(1, count - 1) });
  const masterType = master ?? wordIn(instances, "instancetype");
  const masters = masterType
    ? [{ name: "master", type: masterType, at: masterType.at, count: 1 }]
    : all.filter(({ name }) => name === "master");
  const workers = all.filter(({ name }) => name !== "master");
  return { groups: workers.length > 0 ? workers : all, masters };
}

/** The arguments that a step passes to spark-submit, if it starts that. */
function findSubmitArguments(step: Node, args: readonly Word[]): readonly Word[] | undefined {
  if (wordIn(step, "type")?.value?.toLowerCase() === "spark") return args;
  const words = /^(ba)?sh$/.test(args[0]?.text ?? "") && args[2] ? splitWords(args[2]) : args;
  const index = words.findIndex(({ text }) => LAUNCHER.test(text.replace(/.*\//, "")) && text.endsWith("-submit"));
  const end = words.findIndex(({ text }, place) => place > index && /^(&&|\|\|?|;|\d?>.*)$/.test(text));
  return index < 0 ? undefined : words.slice(index + 1, end < 0 ? undefined : end);
}

function readStep(step: Node, cluster: ManagedJob["cluster"], found: Found): void {
  const list = entryOf(field(step, "hadoopjarstep") ?? step, "args");
  const words = argumentsIn(list?.value);
  // A program that cannot be read may be spark-submit.
  const args = findSubmitArguments(step, words) ?? (words[0]?.spreads ? words : undefined);
  // A script or a program that it runs by itself gets the platform's master too.
  const { target: file, args: rest } = findProgram(words) ?? {};
  if (!list || !(args ?? file)) return;
  const launch = makeLaunch(args ?? [], list.key, found.recorder);
  const name = wordIn(step, "name")?.value || launch.name;
  found.jobs.push({
    service: "emr",
    cluster,
    submission: { ...launch, name, ...(!args && { file, args: rest, isStep: true }) },
  });
}

function readCluster(node: Node, at: Span, found: Found): void {
  const instances = field(node, "instances") ?? node;
  const listed = listIn(instances, "instancegroups", "instancefleets");
  const own = listed.filter((group) => roleOf(group) === "master").flatMap((group) => listIn(group, "configurations"));
  const configurations = listIn(node, "configurations");
  const cluster: ManagedCluster = {
    service: "emr",
    name: nameIn(node, at, "name"),
    at,
    ...readMachines(instances, listed),
    layers: readClassification([...configurations, ...own], "spark-defaults"),
    yarn: yarnIn(configurations),
  };
  found.clusters.push(cluster);
  for (const step of listIn(node, "steps")) readStep(step, cluster, found);
}

/** A job of EMR on EKS or EMR Serverless. Its parameters win over its classifications. */
function readJobRun(node: Node, driver: Node, found: Found): boolean {
  const entry = entryOf(driver, "sparksubmitjobdriver", "sparksqljobdriver", "sparksubmit");
  if (entry?.value.kind !== "mapping") return false;
  const parameters = field(entry.value, "sparksubmitparameters", "sparksqlparameters");
  const entryPoint = wordIn(entry.value, "entrypoint") ?? unknownWord(entry.key);
  const args = [
    ...(parameters ? splitWords(wordOf(parameters)) : []),
    { ...entryPoint, spreads: false },
    ...argumentsIn(field(entry.value, "entrypointarguments")),
  ];
  const launch = makeLaunch(args, entry.key, found.recorder);
  const overrides = field(node, "configurationoverrides");
  const list =
    overrides?.kind === "mapping" ? listIn(overrides, "applicationconfiguration") : overrides ? [overrides] : [];
  const layers = [...readClassification(list, "spark-defaults"), ...launch.layers];
  found.jobs.push({
    service: /driver$/i.test(entry.name) ? "emr-on-eks" : "emr-serverless",
    submission: { ...launch, name: wordIn(node, "name")?.value || launch.name, layers },
  });
  return true;
}

/** Classifications by themselves, as `--configurations` and `--configuration-overrides` take them from a file. */
function readClassifications(list: readonly Node[], isRun: boolean, found: Found): void {
  const [layers, yarn] = [readClassification(list, "spark-defaults"), yarnIn(list)];
  const at = layers.flatMap(({ settings }) => settings)[0]?.keyAt ?? yarn.settings[0]?.keyAt;
  if (!at) return;
  const onEks = layers.some(({ settings }) => settings.some(({ key }) => key.startsWith("spark.kubernetes.")));
  const service = onEks ? "emr-on-eks" : isRun ? "emr-serverless" : "emr";
  found.clusters.push({ service, name: nameIn(undefined, at), at, groups: [], layers, yarn });
}

/** Reads a value that has the shape of a part of EMR's API, and says whether it has. */
export function readEmr(node: Node, found: Found): boolean {
  if (
    itemsOf(node).some((item) => field(item, "classification") && field(item, "properties", "configurationproperties"))
  ) {
    readClassifications(itemsOf(node), false, found);
    return true;
  }
  if (node.kind !== "mapping") return false;
  if (readJobRun(node, field(node, "jobdriver") ?? node, found)) return true;
  const overrides = listIn(node, "applicationconfiguration", "runtimeconfiguration");
  const owner = wordIn(node, "jobflowid", "clusterid");
  const release = entryOf(node, "releaselabel");
  const sized = entryOf(node, "instances", "instancegroups", "instancefleets", "instancetype");
  const hasGroups = field(sized?.value, "instancegroups", "instancefleets", "coreinstancegroup", "slaveinstancetype");
  const isCluster = hasGroups ?? (release && (sized ?? field(node, "configurations", "steps")));
  if (overrides.some((item) => field(item, "classification"))) readClassifications(overrides, true, found);
  else if (isCluster && !owner) readCluster(node, (entryOf(node, "name") ?? sized ?? release)?.key ?? node, found);
  else if (/^(core|task|master)$/i.test(wordIn(node, ...ROLE_KEYS)?.text ?? "")) {
    if (roleOf(node) !== "master") found.groups.push(...readGroups(node, roleOf(node)));
  } else if (owner && field(node, "steps")) for (const step of listIn(node, "steps")) readStep(step, owner, found);
  else if (field(node, "hadoopjarstep") ?? (field(node, "args") && isStep(node))) readStep(node, owner, found);
  else return false;
  return true;
}

/** The AWS CLI's own form of a step. */
function isStep(node: Node): boolean {
  const jar = wordIn(node, "jar")?.text ?? "";
  return /(command|script)-runner\.jar$/.test(jar) || (wordIn(node, "type")?.text === "Spark" && !field(node, "image"));
}
