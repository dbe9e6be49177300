"""Writes tables/machines.json. The arguments are checkouts of aws/karpenter-provider-aws, kubernetes/autoscaler and
Cyclenerd/google-cloud-pricing-cost-calculator, which keeps the output of `gcloud compute machine-types list`.

A size is its vCPUs, MiB, pods, GPUs and their model. A type with any device other than whole NVIDIA GPUs gets a name and
no size, so that no request for that device is refused.
"""

import csv
import re
import sys

from rows import write
from source import commit_of, text_of

KARPENTER, AUTOSCALER, GOOGLE = sys.argv[1:]
# No source lists these any more, and old files still name them.
RETIRED = "p2.xlarge p2.8xlarge p2.16xlarge g2.2xlarge g2.8xlarge g3s.xlarge g3.4xlarge g3.8xlarge g3.16xlarge cc2.8xlarge cr1.8xlarge"
GOOGLE_GPUS = {"a2": "A100", "a3-ultragpu": "H200", "a3": "H100", "a4-": "B200", "g2": "L4"}
AZURE_GPUS = {r"NC\d+r?s_v3|ND40rs_v2": "V100", ".*_T4_": "T4", ".*_A100_|ND96asr_v4": "A100", "N[CD]\\d.*_H100_": "H100", ".*_H200_": "H200", r"NV(36|72)\w+_A10_": "A10"}


def size(cpus, memory, pods=0, gpus=0, model=None):
    return [int(cpus), round(float(memory)), int(pods), *([int(gpus), model] if model else [])]


def model_of(name, models):
    return next((model for pattern, model in models.items() if re.match(pattern, name)), None)


def autoscaler_types(path):
    text = text_of(AUTOSCALER, f"cluster-autoscaler/cloudprovider/{path}")
    return re.findall(r'InstanceType: +"(.+)",[^}]*?VCPU: +(\d+),\s+MemoryMb: +(\d+),\s+GPU: +(\d+)', text)


def aws():
    limits = text_of(KARPENTER, "pkg/providers/instancetype/zz_generated.vpclimits.go")
    addresses = re.findall(r'"(.+)": \{\s+Interface: +(\d+),\s+IPv4PerInterface: +(\d+)', limits)
    pods = {name: int(interfaces) * (int(each) - 1) + 2 for name, interfaces, each in addresses}
    types = {name: [] for name in [*pods, *RETIRED.split()]}
    for name, cpus, memory, gpus in autoscaler_types("aws/ec2_instance_types.go"):
        is_plain = name in pods and re.match(r"[cimr]\d|p3\.", name)
        types[name] = size(cpus, memory, pods[name], gpus, int(gpus) and "V100") if is_plain else []
    for section in text_of(KARPENTER, "website/content/en/preview/reference/instance-types.md").split("\n### `")[1:]:
        row = dict(re.findall(r"\|(?:karpenter.k8s.aws/(?=instance))?([^|\n]+)\|([^|\n]+)\|", section))
        name, gpus, model = section.split("`")[0], row.get("nvidia.com/gpu"), row.get("instance-gpu-name", "").upper()
        is_odd = "instance-accelerator-name" in row or (model and not gpus) or re.match(r"f\d|vt", name)
        types[name] = [] if is_odd else size(row["instance-cpu"], row["instance-memory"], row["pods"], gpus, model)
    return types


def google():
    types = {}
    for row in csv.DictReader(text_of(GOOGLE, "tools/machinetypes.csv").splitlines(), delimiter=";"):
        name, model = row["NAME"], model_of(row["NAME"], GOOGLE_GPUS)
        gpus = re.search(r"-(\d+)g\b", name)
        gpus = gpus[1] if gpus else {"24": 2, "48": 4, "96": 8}.get(row["CPUS"], 1)
        is_odd = not model and re.search(r"[gt]pu|^(ct|g4)", name)
        types[name] = [] if is_odd else size(row["CPUS"], float(row["MEMORY_GB"]) * 1024, 0, gpus, model)
    return types


def azure():
    types = {}
    for name, cpus, memory, gpus in autoscaler_types("azure/azure_instance_types.go"):
        model = model_of(name.removeprefix("Standard_"), AZURE_GPUS)
        types[name] = [] if name.startswith("Standard_N") and not model else size(cpus, memory, 0, gpus, model)
    return types


def by_family(types, pattern):
    """The pattern finds a name's size. What is left, with "#" in that place, is its family."""
    families = {}
    for name in sorted(types, key=lambda name: (types[name][:2], name)):
        found = re.search(pattern, name)
        families.setdefault(f"{name[: found.start()]}#{name[found.end() :]}", {})[found[0]] = types[name]
    return dict(sorted(families.items()))


write(
    "machines",
    {"karpenter-provider-aws": commit_of(KARPENTER), "autoscaler": commit_of(AUTOSCALER), "google": commit_of(GOOGLE)},
    {"aws": by_family(aws(), r"[^.]+$"), "google": by_family(google(), r"(?<=-)\d.*|[a-z]+$"), "azure": by_family(azure(), r"\d+(-\d+)?")},
)
