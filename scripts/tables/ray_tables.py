"""Writes tables/ray.json from an installed Ray, which needs its `serve` extra. It starts nothing."""

import ast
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
from source import from_dataclass, from_function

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


def parsed(path, *names):
    """A definition in one of Ray's libraries, which need more packages to be imported."""
    node = ast.parse((Path(ray.__file__).parent / path).read_text())
    for name in names:
        node = [one for one in node.body if getattr(one, "name", None) == name][-1]
    return node


def joined(*tables):
    return names(key for table in tables for key in table["fields"])


def methods(path, kind, listed):
    return from_function(*(parsed(path, kind, name) for name in listed.split()))


def libraries():
    processors = "llm/_internal/batch/processor"
    return {
        "Dataset": joined(
            methods("data/dataset.py", "Dataset", "map map_batches flat_map filter add_column"),
            methods("data/grouped_data.py", "GroupedData", "map_groups"),
            from_function(parsed("data/read_api.py", "read_datasource")),
            names(sorted(valid_options)),
        ),
        "ActorPoolStrategy": methods("data/_internal/compute.py", "ActorPoolStrategy", "__init__"),
        "ScalingConfig": joined(*(from_dataclass(parsed(path, "ScalingConfig")) for path in ("air/config.py", "train/v2/api/config.py"))),
        "TuneConfig": joined(from_dataclass(parsed("tune/tune_config.py", "TuneConfig"))),
        "run": from_function(parsed("tune/tune.py", "run")),
        "AlgorithmConfig": methods("rllib/algorithms/algorithm_config.py", "AlgorithmConfig", "resources env_runners learners evaluation"),
        "LLMConfig": joined(
            from_dataclass(parsed("llm/_internal/serve/core/configs/llm_config.py", "LLMConfig")),
            from_dataclass(parsed(f"{processors}/base.py", "ProcessorConfig")),
            from_dataclass(parsed(f"{processors}/base.py", "OfflineProcessorConfig")),
            from_dataclass(parsed(f"{processors}/vllm_engine_proc.py", "vLLMEngineProcessorConfig")),
        ),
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
        **libraries(),
    },
)
