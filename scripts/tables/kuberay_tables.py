"""Writes tables/kuberay.json from checkouts of ray-project/kuberay and project-codeflare/codeflare-sdk, in that order."""

import re
import sys
from pathlib import Path

import yaml
from rows import from_crd, narrow, write
from source import commit_of, definition, from_dataclass

ROOT, CODEFLARE = map(Path, sys.argv[1:])
# A pod has Kubernetes' own table, and these amounts are read with the rest of a node or a request.
STOP = "template resources rayClusterSpec rayClusterConfig submitterPodTemplate entrypointNumCpus entrypointNumGpus entrypointResources".split()
SIZES = ["rayStartParams", "resources", "labels", "template"]
COUNTS = ["groupName", "replicas", "minReplicas", "maxReplicas", "numOfHosts"]
POD = ["rayStartParams", "resources", "nodeSelector", "affinity", "tolerations", "sidecarContainers"]


def spec(plural):
    return from_crd(yaml.safe_load((ROOT / f"ray-operator/config/crd/bases/ray.io_{plural}.yaml").read_text()), STOP)


def values(prefix, kept):
    """The values that the chart's templates use."""
    text = "".join(path.read_text() for path in sorted((ROOT / "helm-chart/ray-cluster/templates").iterdir()))
    return narrow({"fields": {key: {} for key in re.findall(rf"\.Values{prefix}\.(\w+)", text)}}, kept)


cluster = spec("rayclusters")
fields = cluster["fields"]
write(
    "kuberay",
    {"kuberay": commit_of(ROOT), "codeflare-sdk": commit_of(CODEFLARE)},
    {
        "cluster": narrow(
            {"fields": {key: row if key == "enableInTreeAutoscaling" else {} for key, row in fields.items()}},
            ["headGroupSpec", "workerGroupSpecs", "enableInTreeAutoscaling", "autoscalerOptions"],
        ),
        "head": narrow(fields["headGroupSpec"], SIZES),
        "worker": narrow(fields["workerGroupSpecs"]["each"], [*SIZES, *COUNTS, "idleTimeoutSeconds", "suspend"]),
        "autoscaler": narrow(fields["autoscalerOptions"], ["resources", "idleTimeoutSeconds", "upscalingMode", "version"]),
        "job": narrow(spec("rayjobs"), [key for key in STOP if key.startswith(("entry", "sub", "rayClusterSpec"))]),
        "service": narrow(spec("rayservices"), ["rayClusterConfig"]),
        "chart": values("", ["head", "worker", "additionalWorkerGroups"]),
        "chart head": values(r"\.head", [*POD, "enableInTreeAutoscaling", "autoscalerOptions"]),
        "chart worker": values(r"\.worker", [*POD, *COUNTS]),
        **{
            name: from_dataclass(definition(CODEFLARE / f"src/codeflare_sdk/ray/{package}/config.py", name))
            for package, name in (("cluster", "ClusterConfiguration"), ("rayjobs", "ManagedClusterConfig"))
        },
    },
)
