"""Writes tables/ray.json from an installed Ray, which needs its `serve` extra. It starts nothing."""

import inspect
import json
import re
from pathlib import Path

import ray
import yaml
from ray import serve
from ray._common.ray_option_utils import valid_options
from ray.dashboard.modules.job.cli import submit
from ray.scripts.scripts import start
from ray.serve.config import AutoscalingConfig
from ray.serve.schema import DeploymentSchema
from rows import from_click, from_pydantic, from_schema, from_signature, narrow, write

AUTOSCALER = Path(ray.__file__).parent / "autoscaler"


def names(keys):
    return {"fields": {key: {} for key in keys}}


def options(command):
    """The values of sizes are read with the rest of a node, and other values are not our subject."""
    return {"fields": {name: row if row.get("type") == "switch" else {} for name, row in from_click(command)["fields"].items()}}


def launcher():
    schema = json.loads((AUTOSCALER / "ray-schema.json").read_text())
    (node_type,) = schema["properties"]["available_node_types"]["patternProperties"].values()
    root = from_schema(schema, stop=["available_node_types"])
    kept = ["max_workers", "upscaling_speed", "idle_timeout_minutes", "head_node_type", "available_node_types"]
    return {
        "launcher": narrow(root, kept),
        "node type": narrow(
            from_schema(node_type, schema, stop=["resources", "labels", "node_config"]),
            ["min_workers", "max_workers", "idle_timeout_s", "resources", "labels", "node_config"],
        ),
        "max_workers by provider": {
            "fields": {
                path.parent.name: {"default": yaml.safe_load(path.read_text())["max_workers"]}
                for path in (AUTOSCALER / cloud / "defaults.yaml" for cloud in ("aws", "azure", "gcp", "vsphere"))
            }
        },
    }


hidden_keywords = re.findall(r'kwargs\.pop\(\s*"(\w+)"', inspect.getsource(ray.init))
deployment = [*from_signature(serve.deployment, serve.Deployment.options)["fields"], *from_pydantic(DeploymentSchema)["fields"]]

write(
    "ray",
    {"ray": ray.__version__},
    {
        "ray start": options(start),
        "ray job submit": options(submit),
        "ray.init": narrow(
            names([*from_signature(ray.init)["fields"], *hidden_keywords]),
            ["num_cpus", "num_gpus", "_memory", "object_store_memory", "resources", "labels"],
        ),
        "remote": names(sorted(valid_options)),
        "deployment": names(deployment),
        "autoscaling": from_pydantic(AutoscalingConfig, stop=["policy", "aggregation_function"]),
        **launcher(),
    },
)
