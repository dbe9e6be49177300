"""Writes tables/dask.json from the installed distributed, dask-jobqueue and coiled, and from checkouts of the other packages.

python scripts/tables/dask_tables.py FOLDER, which holds dask-cloudprovider, dask-cuda, dask-gateway,
dask-kubernetes, dask-mpi, dask-yarn and helm-chart
"""

import ast
import inspect
import re
import sys
from importlib import metadata, util
from pathlib import Path

import dask_jobqueue
import distributed
import yaml
from distributed.cli import dask_ssh, dask_worker
from distributed.core import Server
from distributed.deploy import Adaptive, SpecCluster

from rows import from_click, from_schema, from_signature, write
from source import definition, from_click_source, from_function, from_traits, version_of

folder = Path(sys.argv[1])


def from_paths(paths):
    """Nested rows with some dotted paths."""
    root = {}
    for path in paths:
        row = root
        for key in path.split("."):
            row = row.setdefault("fields", {}).setdefault(key, {})
    return root


def shipped_config(package, name):
    return yaml.safe_load((Path(package.__file__).parent / f"{name}.yaml").read_text())[name]


def list_paths(section, above=""):
    for key, value in section.items():
        yield from list_paths(value, f"{above}{key}.") if value and isinstance(value, dict) else [above + key]


def constructors(kind):
    return [base.__init__ for base in kind.__mro__ if base.__module__.startswith("dask_jobqueue")]


commands = {
    "worker": from_click(dask_worker.main),
    "ssh": from_click(dask_ssh.main),
    "cuda": from_click_source(folder / "dask-cuda/dask_cuda/cli.py"),
    "mpi": from_click_source(folder / "dask-mpi/dask_mpi/cli.py"),
}

kubecluster = folder / "dask-kubernetes/dask_kubernetes/operator/kubecluster/kubecluster.py"
calls = {
    "Worker": from_signature(distributed.Worker, Server),
    "Nanny": from_signature(distributed.Nanny),
    "LocalCluster": from_signature(distributed.LocalCluster),
    "Client": from_signature(distributed.Client),
    "LocalCUDACluster": from_function(
        definition(folder / "dask-cuda/dask_cuda/local_cuda_cluster.py", "LocalCUDACluster", "__init__")
    ),
    "Cluster": from_signature(distributed.deploy.Cluster),
    "KubeCluster": from_function(definition(kubecluster, "KubeCluster", "__init__")),
    "make_cluster_spec": from_function(definition(kubecluster, "make_cluster_spec")),
    "make_worker_spec": from_function(definition(kubecluster, "make_worker_spec")),
    "add_worker_group": from_function(definition(kubecluster, "KubeCluster", "add_worker_group")),
    # The classic KubeCluster is gone from later releases.
    "make_pod_spec": from_function(definition(kubecluster.parents[2] / "common/objects.py", "make_pod_spec", tag="2023.10.0")),
    "YarnCluster": from_function(definition(folder / "dask-yarn/dask_yarn/core.py", "YarnCluster", "__init__")),
    "adapt": from_signature(
        dask_jobqueue.JobQueueCluster.adapt, SpecCluster.adapt, Adaptive, distributed.Scheduler.workers_to_close
    ),
    "scale": from_signature(dask_jobqueue.JobQueueCluster.scale),
}
for name, kind in inspect.getmembers(dask_jobqueue, inspect.isclass):
    if getattr(kind, "job_cls", None):
        calls[name] = from_signature(dask_jobqueue.JobQueueCluster, *constructors(kind.job_cls))

blocks = shipped_config(dask_jobqueue, "jobqueue").values()
configs = {
    "jobqueue": from_paths(sorted({key for block in blocks for key in block})),
    "distributed": from_paths(list_paths(shipped_config(distributed, "distributed"))),
}

server = folder / "dask-gateway/dask-gateway-server/dask_gateway_server/backends"
base = definition(server / "base.py", "ClusterConfig")
batch = definition(server / "jobqueue/base.py", "JobQueueClusterConfig")
templates = "".join(path.read_text() for path in sorted((folder / "helm-chart/dask/templates").glob("*")))
deployments = {
    "KubeClusterConfig": from_traits(base, definition(server / "kubernetes/backend.py", "KubeClusterConfig")),
    "SlurmClusterConfig": from_traits(base, batch, definition(server / "jobqueue/slurm.py", "SlurmClusterConfig")),
    "PBSClusterConfig": from_traits(base, batch, definition(server / "jobqueue/pbs.py", "PBSClusterConfig")),
    "YarnClusterConfig": from_traits(base, definition(server / "yarn.py", "YarnClusterConfig")),
    # A template may read a key that values.yaml lacks, and the reverse.
    "chart": from_paths(
        sorted(
            set(re.findall(r"\.Values\.(\w+(?:\.\w+)?)", templates))
            | {
                f"{part}.{key}"
                for part, block in yaml.safe_load((folder / "helm-chart/dask/values.yaml").read_text()).items()
                for key in block
            }
        )
    ),
}

values = yaml.safe_load((folder / "dask-gateway/resources/helm/dask-gateway/values.schema.yaml").read_text())
backend = values["properties"]["gateway"]["properties"]["backend"]["properties"]
deployments["gateway backend"] = from_paths(
    [*backend, *(f"{role}.{key}" for role in ("scheduler", "worker") for key in backend[role]["properties"])]
)

crds = folder / "dask-kubernetes/dask_kubernetes/operator/customresources"


def load_crd(name):
    """A pod has Kubernetes' own table, so its schema is left out."""
    text = re.sub(r"\$ref: .python://k8s_crd_resolver.*", "title: left out", (crds / f"{name}.yaml").read_text())
    return yaml.safe_load(re.sub(r"python://dask_kubernetes[^#]*", "", text))


for kind in ("DaskCluster", "DaskWorkerGroup", "DaskJob", "DaskAutoscaler"):
    schema = load_crd(kind.lower())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    deployments[kind] = from_schema(schema, load_crd("templates"), stop=["metadata", "status"])

clouds = folder / "dask-cloudprovider/dask_cloudprovider"
configs["cloudprovider"] = from_paths(list_paths(yaml.safe_load((clouds / "cloudprovider.yaml").read_text())["cloudprovider"]))
own, bases = {}, {}
for path in sorted(clouds.glob("*/*.py")):
    for name, base in re.findall(r"^class (\w+Cluster)\((\w+)", path.read_text(), re.M):
        own[name] = from_function(definition(path, name, "__init__"))
        bases[name] = name if base == "SpecCluster" else base
# Coiled's source is parsed, so that none of its dependencies is needed.
coiled = ast.parse((Path(util.find_spec("coiled").origin).parent / "v2/cluster.py").read_text())
(cluster,) = (one for one in coiled.body if getattr(one, "name", None) == "Cluster")
calls["coiled.Cluster"] = from_function(next(one for one in cluster.body if getattr(one, "name", None) == "__init__"))
# Each class hands the arguments that it does not know on, until `Cluster` refuses them.
for name, base in bases.items():
    calls[name] = {"fields": {**from_signature(SpecCluster)["fields"], **own[base]["fields"], **own[name]["fields"]}}

versions = {"distributed": distributed.__version__, "dask-jobqueue": dask_jobqueue.__version__, "coiled": metadata.version("coiled")}
for name in ("dask-cloudprovider", "dask-cuda", "dask-gateway", "dask-kubernetes", "dask-mpi", "dask-yarn", "helm-chart"):
    versions[name] = version_of(folder / name)
write("dask", versions, {**commands, **calls, **configs, **deployments})
