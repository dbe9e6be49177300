"""Writes the tables of Spark's keys, of YARN's properties and of the two operators.

`python scripts/tables/spark_tables.py JARS KUBEFLOW APACHE` takes pyspark's folder of jars and a checkout of each
operator. It needs PyYAML and `java`.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from rows import from_crd, write

SUBJECT = re.compile(
    r"""spark\.(submit\.deployMode|cores\.max|task\.cpus|memory\.(fraction|storageFraction|offHeap\..*)
    |dynamicAllocation\.(?!testing).*|deploy\.(defaultCores|maxDrivers)|resources\.discoveryPlugin
    |(driver|executor|yarn\.am)\.(cores|instances|memory\w*|minMemoryOverhead|pyspark\.memory|maxResultSize)
    |kubernetes\.(memoryOverheadFactor|allocation\.(batch\..*|max.*)|\w+\.(\w+\.cores|podTemplateFile|scheduler\.name))
    |yarn\.\w+\.nodeLabelExpression|executor\.(heartbeatInterval|extraJavaOptions)|network\.timeout(Interval)?
    |storage\.(blockManagerHeartbeatTimeoutMs|decommission\.shuffleBlocks\.enabled)|(shuffle\.service|decommission)\.enabled)""",
    re.VERBOSE,
)
# No key under these is near enough to one of the subject's to be taken for it.
FAR = re.compile(r"spark\.(sql|streaming|history|ui|connect|ssl|eventLog|hadoop|test|kryo|io|metrics|blacklist|exclude)")
# Older releases have these, and so do Amazon's and Google's builds.
ELSEWHERE = """memory.useLegacyMode dynamicAllocation.preallocateExecutors dynamicAllocation.diagnosis.enabled
    executor.limitActiveProcessorCount.enabled
    driver.limitActiveProcessorCount.enabled yarn.am.limitActiveProcessorCount.enabled""".split()

# Keys that are read without an entry, by the grammar of their values.
UNREGISTERED = {
    "text": ["master"],
    # SparkConf.configsWithAlternatives, and pyspark's RDD._memory_limit.
    "mebibytes": ["yarn.executor.memoryOverhead", "yarn.driver.memoryOverhead", "python.worker.memory"],
    # Amazon EMR's build.
    "double": ["yarn.executor.memoryOverheadFactor", "yarn.driver.memoryOverheadFactor"],
}
# What is checked in code, in the unit of the key's grammar: MiB or milliseconds.
IN_CODE = {
    # SparkSubmitArguments.validateSubmitArguments. Standalone gives an executor with no cores all of a worker's.
    r"executor\.cores": {"above": 0, "default": None},
    r"driver\.cores|cores\.max": {"above": 0},
    # ResourceProfile.getResourcesForClusterManager.
    r"executor\.pyspark\.memory": {"default": 0},
    # ResourceUtils.validateTaskCpusLargeEnough and ResourceProfile.calculateTasksAndLimitingResource.
    r"task\.cpus": {"above": 0},
    # SparkConf.validateSettings, and the scheduler of Heartbeater.
    r"memory\.fraction": {"above": 0, "most": 1},
    r"memory\.storageFraction": {"least": 0, "most": None, "below": 1},
    r"executor\.heartbeatInterval|yarn\.\w+\.memoryOverheadFactor": {"above": 0},
    # ExecutorAllocationManager.validateSettings, whose test of the ratio lets NaN through.
    r"dynamicAllocation\.(minExecutors|\w+IdleTimeout|shuffleTracking\.timeout)": {"least": 0},
    r"dynamicAllocation\.maxExecutors": {"above": 0},
    r"dynamicAllocation\.executorAllocationRatio": {"above": 0, "most": 1, "also": ["NaN"]},
    r"dynamicAllocation\.\w+BacklogTimeout": {"least": 1000},
    # Kubernetes' ValidateResourceRequirements.
    r"kubernetes\.\w+\.\w+\.cores": {"least": 0},
    # TaskSetManager.canFetchMoreResults takes any size that is not above 0 for no limit.
    r"driver\.maxResultSize": {"also": ["-1", "-1g"]},
}
# Keys that people expect from the name of a flag, or from another key.
EXPECTED = {
    "executor.instances": "num.executors executor.num executor.number executor.count executor.instance.count",
    "executor.cores": "executor.cpus executor.cpu",
    "driver.cores": "driver.cpus driver.cpu",
    "executor.memory": "executor.mem yarn.executor.memory kubernetes.executor.memory",
    "driver.memory": "driver.mem yarn.driver.memory kubernetes.driver.memory",
    "task.cpus": "task.cores",
    "task.resource.gpu.amount": "task.gpus",
    "executor.resource.gpu.amount": "executor.gpus",
    "cores.max": "total.executor.cores max.cores",
    "submit.deployMode": "deploy.mode",
}
SCALES = {"b": 2**-20, "m": 1, "g": 1024, "ms": 1, "s": 1000, "": 1}


def find_grammar(key, converted):
    # SparkSubmitArguments and UnifiedMemoryManager read a heap's text themselves.
    if key in ("spark.driver.memory", "spark.executor.memory"):
        return "bytes"
    if key.startswith("spark.kubernetes.") and key.endswith(".cores"):
        return "cpus"
    kind = next(value[0] for value in converted.values() if value)
    if kind == "Long" and converted["1g"]:
        return {"1024": "mebibytes", "1073741824": "bytes"}[converted["1g"][1]]
    if kind == "Long":
        return {"60": "seconds", "60000": "milliseconds"}[converted["1min"][1]]
    return {"Integer": "integer", "Double": "double", "Boolean": "boolean"}.get(kind, "text")


def from_entry(entry, grammar):
    row = {"since": entry["since"]}
    number = re.fullmatch(r"([\d.]+)(b|m|g|ms|s|)", entry["default"])
    if grammar == "boolean":
        row["default"] = int(entry["default"] == "true")
    elif number and grammar != "text":
        amount = float(number[1]) * SCALES[number[2]]
        row["default"] = int(amount) if amount.is_integer() else amount
    if grammar in ("integer", "double") and not entry["converted"]["-1"]:
        row["least" if entry["converted"]["0"] else "above"] = 0
    return row


def write_spark(spark):
    rows = [(f"spark.{key}", grammar, {}) for grammar, keys in UNREGISTERED.items() for key in keys]
    for key, entry in spark["entries"].items():
        if SUBJECT.fullmatch(key):
            grammar = find_grammar(key, entry["converted"])
            rows.append((key, grammar, from_entry(entry, grammar)))
    tables = {}
    for key, grammar, row in rows:
        for pattern, checked in IN_CODE.items():
            if re.fullmatch(rf"spark\.({pattern})", key):
                row = {name: value for name, value in {**row, **checked}.items() if value is not None}
        tables.setdefault(grammar, {"fields": {}})["fields"][key] = row
    names = {*spark["entries"], *spark["named"], *(f"spark.{key}" for key in ELSEWHERE)} - {key for key, _, _ in rows}
    tables["rest"] = {"others": sorted(name for name in names if not FAR.match(name))}
    tables["rest"]["misplaced"] = {f"spark.{one}": f"spark.{key}" for key, wrong in EXPECTED.items() for one in wrong.split()}
    write("spark", {"spark": spark["version"]}, tables)


def write_yarn(yarn):
    size = re.compile(r"yarn\.(scheduler\.m\w+-allocation-\w+|nodemanager\.resource\.(memory-mb|cpu-vcores|system-reserved-memory-mb|percentage-.*))")
    near = re.compile(r"yarn\.(scheduler\.m|nodemanager\.(resource\.|[pv]mem-)).*[^.]")
    properties = {name: value for name, value in yarn["properties"].items() if near.fullmatch(name)}
    fields = {name: {"default": int(value)} if size.fullmatch(name) else {} for name, value in properties.items()}
    write("yarn", {"hadoop": yarn["version"]}, {"site": {"fields": fields}})


# The fields that are our subject. Those of Kubernetes' own types get their rows from hosts/kubernetes.
OWN = """driver executor server gpu name quantity dynamicAllocation enabled initialExecutors minExecutors maxExecutors
    shuffleTrackingEnabled shuffleTrackingTimeout cores coreRequest coreLimit memory memoryLimit memoryOverhead
    memoryOverheadFactor instances hostNetwork sparkConf batchScheduler batchSchedulerOptions queue priorityClassName
    schedulerName driverSpec executorSpec workerSpec applicationTolerations clusterTolerations instanceConfig
    initExecutors initWorkers minWorkers maxWorkers""".split()
KUBERNETES = "nodeSelector affinity tolerations env sidecars initContainers template podTemplateSpec volumes resources".split()


def narrow(row):
    """A patch may lack a required field, and no default takes part in a bound."""
    row = {key: value for key, value in row.items() if key not in ("required", "default")}
    if "each" in row:
        return {**row, "each": narrow(row["each"])}
    if "fields" not in row:
        return {**row, "readBy": "the Spark operator's schema"}
    fields = {key: narrow(one) for key, one in row["fields"].items() if key in OWN}
    fields.update({key: {"partial": True} for key in row["fields"] if key in KUBERNETES})
    return {**row, "fields": fields, "others": [key for key in row["fields"] if key not in fields]}


def write_operators(kubeflow, apache):
    crds = {
        "kubeflow SparkApplication": kubeflow / "config/crd/bases/sparkoperator.k8s.io_sparkapplications.yaml",
        "kubeflow SparkConnect": kubeflow / "config/crd/bases/sparkoperator.k8s.io_sparkconnects.yaml",
        "apache SparkApplication": next(apache.glob("build-tools/**/crds/sparkapplications.*.yaml")),
        "apache SparkCluster": next(apache.glob("build-tools/**/crds/sparkclusters.*.yaml")),
    }
    tables = {name: narrow(from_crd(yaml.load(path.read_text(), yaml.CSafeLoader), KUBERNETES)) for name, path in crds.items()}
    chart = yaml.safe_load(next(apache.glob("build-tools/helm/*/Chart.yaml")).read_text())
    write("spark-operators", {"kubeflow": (kubeflow / "VERSION").read_text().strip(), "apache": chart["appVersion"]}, tables)


jars, kubeflow, apache = sys.argv[1:]
command = ["java", "-cp", f"{jars}/*", str(Path(__file__).with_name("SparkEntries.java")), jars]
answer = json.loads(subprocess.check_output(command, env={**os.environ, "SPARK_LOCAL_IP": "127.0.0.1"}))
write_spark(answer["spark"])
write_yarn(answer["yarn"])
write_operators(Path(kubeflow), Path(apache))
