"""Writes tables/hosts.json from checkouts of eksctl-io/eksctl, aws/karpenter-provider-aws and compose-spec/compose-go."""

import json
import re
import sys

import yaml
from rows import from_crd, from_schema, narrow, write
from source import commit_of, text_of

EKSCTL, KARPENTER, COMPOSE = sys.argv[1:]
GROUP = ["minSize", "maxSize", "desiredCapacity", "instanceType", "instanceSelector", "labels", "taints", "maxPodsPerNode", "volumeSize"]
SERVICE = ["cpus", "mem_limit", "mem_reservation", "memswap_limit", "shm_size", "scale", "gpus", "deploy"]


def keys_only(row):
    """Compose converts between types, and the `x-` keys that its schema leaves open are known to the reader."""
    fields = {key: keys_only(one) for key, one in row.get("fields", {}).items()}
    return {**({"fields": fields} if fields else {}), **({"each": keys_only(row["each"])} if "each" in row else {})}


eksctl = json.loads(text_of(EKSCTL, "pkg/apis/eksctl.io/v1alpha5/assets/schema.json"))
# Its decoder makes a string of any scalar, and a self-managed group's taints may be a list or a mapping.
UNTYPED = ["labels", "taints", "memory", "instanceType", "spotAllocationStrategy", "cpuArchitecture", "maxPrice"]
own, managed = (from_schema(eksctl["definitions"][name], eksctl, UNTYPED) for name in ("NodeGroup", "ManagedNodeGroup"))

definition = text_of(KARPENTER, "pkg/apis/crds/karpenter.sh_nodepools.yaml")
pool = from_crd(yaml.safe_load(definition))
labels = sorted(set(re.findall(r'"(karpenter\.(?:sh|k8s\.aws)/[\w-]+)"', definition)))

compose = json.loads(text_of(COMPOSE, "schema/compose-spec.json"))
service = narrow(keys_only(from_schema(compose["$defs"]["service"], compose, ["gpus", "generic_resources", "options"])), SERVICE)
service["fields"]["deploy"] = narrow(service["fields"]["deploy"], ["replicas", "resources"])

write(
    "hosts",
    {"eksctl": commit_of(EKSCTL), "karpenter-provider-aws": commit_of(KARPENTER), "compose-go": commit_of(COMPOSE)},
    {
        "eksctl group": narrow(own, [*GROUP, "instancesDistribution"]),
        "eksctl managed group": narrow(managed, [*GROUP, "instanceTypes", "spot"]),
        "karpenter pool": narrow(pool, ["weight", "replicas"]),
        "karpenter node": narrow(pool["fields"]["template"]["fields"]["spec"], ["requirements", "taints", "startupTaints"]),
        "karpenter labels": {"oneOf": labels},
        "compose service": service,
    },
)
