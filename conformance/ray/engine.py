"""Runs programs on local Ray clusters, and RayClusters through Ray's autoscaler. Reads JSON, and writes it to a file.

index.js starts this in a network namespace that has nothing but loopback.
"""

import json
import logging
import os
import shlex
import socket
import subprocess
import sys
import time
import uuid

if [name for _, name in socket.if_nameindex() if name != "lo"]:
    sys.exit("this must run in a network namespace that has only loopback")

import ray
from click import UsageError
from jsonschema import ValidationError
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.scripts.scripts import start as start_command
from ray.util.placement_group import PlacementGroup

SCRATCH = sys.argv[1]
RAY = os.path.join(os.path.dirname(sys.executable), "ray")
# Nothing has changed for this long, so nothing more will start.
QUIET_SECONDS = 1.5
LONGEST_SECONDS = 120
# A pipeline of a few rows that has not ended by then has stalled.
PIPELINE_SECONDS = 90


def wait_for(what, condition):
    deadline = time.time() + LONGEST_SECONDS
    while not condition():
        if time.time() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def start_node(flags, index, port):
    role = f"--address=127.0.0.1:{port}"
    if index == 0:
        role = f"--head --port={port} --include-dashboard=false --disable-usage-stats --temp-dir={SCRATCH}/ray"
    ports = f"--min-worker-port={20000 + 4000 * index} --max-worker-port={23999 + 4000 * index}"
    # A node gives its agents 15 s to say which ports they chose, and on a busy machine they take longer.
    agents = ["dashboard-agent-grpc", "dashboard-agent-listen", "metrics-export", "runtime-env-agent"]
    ports += "".join(f" --{agent}-port={7000 + 10 * index + place}" for place, agent in enumerate(agents))
    line = f"start --block --node-ip-address=127.0.0.1 --object-store-memory=80000000 {role} {ports} {flags}"
    return subprocess.Popen([RAY, *shlex.split(line)], stdout=subprocess.DEVNULL)


def in_use():
    free = ray.available_resources()
    used = {name: total - free.get(name, 0) for name, total in ray.cluster_resources().items()}
    return {name: round(amount, 4) for name, amount in used.items() if amount > 1e-6 and name != "object_store_memory"}


def holder(folder):
    def hold():
        with open(os.path.join(folder, uuid.uuid4().hex), "w"):
            pass
        while os.path.isdir(folder) and not os.path.exists(folder + ".done"):
            time.sleep(0.05)

    return hold


def settle(observe, is_whole):
    """Waits until all that was given resources has started, and nothing has changed for a while."""
    last, since = None, time.time()

    def is_settled():
        nonlocal last, since
        now = observe()
        if now != last:
            last, since = now, time.time()
        return is_whole(now) and time.time() - since > QUIET_SECONDS

    wait_for("the copies did not settle", is_settled)
    return last


def run_pipeline(program, port):
    """A pipeline that stalls keeps its actors, so each has a driver of its own."""
    start = f"import ray\nray.init(address='127.0.0.1:{port}', _node_ip_address='127.0.0.1')\n"
    try:
        subprocess.run([sys.executable, "-c", start + program], timeout=PIPELINE_SECONDS, check=True, capture_output=True)
        outcome = "runs"
    except subprocess.TimeoutExpired:
        outcome = "pending"
    wait_for("the resources were not given back", lambda: not in_use())
    return {"outcome": outcome}


def run(case, copies):
    folder = os.path.join(SCRATCH, uuid.uuid4().hex)
    os.mkdir(folder)
    names = {"ray": ray, "hold": holder(folder), "__name__": "__main__"}
    started = []
    try:
        exec(case["program"], names)
        for _ in range(copies):
            started.append(names["start"]())
    except (ValueError, TypeError, AssertionError) as error:
        result = {"outcome": "refused", "said": str(error)[:200]}
    else:
        if isinstance(started[0], PlacementGroup):
            states = lambda: [ray.util.placement_group_table(group)["state"] for group in started]
            count = settle(states, lambda now: "PREPARED" not in now).count("CREATED")
        elif "group" in names:
            count = None
        else:
            # Each copy holds the resource that the case names, so Ray's own books say how many are on their way.
            name, amount = case["meter"]
            observe = lambda: (len(os.listdir(folder)), in_use())
            count, _ = settle(observe, lambda now: abs(now[1].get(name, 0) - now[0] * amount) < amount / 2)
        result = {"outcome": "accepted" if count is None else "runs" if count else "pending", "concurrency": count}
    for one in [*started, names.get("group")]:
        if isinstance(one, PlacementGroup):
            ray.util.remove_placement_group(one)
        elif isinstance(one, ray.ObjectRef):
            ray.cancel(one)
        elif one is not None:
            ray.kill(one)
    with open(folder + ".done", "w"):
        pass
    settled = time.time() + 0.3
    wait_for("the resources were not given back", lambda: time.time() > settled and not in_use())
    return result


def run_cluster(cluster, copies, port):
    nodes = [start_node(cluster["nodes"][0], 0, port)]
    try:
        wait_for("the head did not start", lambda: os.path.exists(f"{SCRATCH}/ray/ray_current_cluster"))
        ray.init(address=f"127.0.0.1:{port}", _node_ip_address="127.0.0.1", log_to_driver=False, logging_level="ERROR")
        # Nodes of one machine that start together can choose the same sockets.
        for index, flags in enumerate(cluster["nodes"][1:], 1):
            nodes.append(start_node(flags, index, port))
            wait_for("a node did not start", lambda: len(ray.nodes()) == len(nodes))
        wait_for("a node did not report", lambda: not in_use())
        return [run_pipeline(case["program"], port) if "pipeline" in case else run(case, copies) for case in cluster["cases"]]
    finally:
        ray.shutdown()
        for node in reversed(nodes):
            node.terminate()
        for node in nodes:
            node.wait()
        if os.path.exists(f"{SCRATCH}/ray/ray_current_cluster"):
            os.remove(f"{SCRATCH}/ray/ray_current_cluster")


def survives_shell(text):
    """The operator writes the value into a bash line."""
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {text}"], capture_output=True, text=True).stdout
    try:
        return isinstance(json.loads(words.removesuffix("\0")), dict)
    except ValueError:
        return False


def derive(cluster):
    spec = cluster["spec"]
    params = [group.get("rayStartParams", {}) for group in [spec["headGroupSpec"], *spec["workerGroupSpecs"]]]
    if not all(survives_shell(each["resources"]) for each in params if "resources" in each):
        return {"refused": "the shell breaks its resources"}
    try:
        return {"types": _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"]}
    except (ValueError, AssertionError) as error:
        return {"refused": repr(error)[:200]}


def is_refused(case):
    """Only parses and validates, so no node starts and no cloud is asked."""
    try:
        if "start" in case:
            start_command.make_context("start", case["start"])
            return False
        config = prepare_config(case["launcher"])
        validate_config(config)
        for name, own in config["available_node_types"].items():
            NodeTypeConfig(name, own["min_workers"], own["max_workers"])
        return False
    except (AssertionError, ValueError, UsageError, ValidationError):
        return True


logging.disable(logging.CRITICAL)
given = json.load(sys.stdin)
results = {
    "version": ray.__version__,
    "manifests": [derive(cluster) for cluster in given["manifests"]],
    "settings": [is_refused(case) for case in given["settings"]],
    "clusters": [run_cluster(one, given["copies"], 6400 + index) for index, one in enumerate(given["clusters"])],
}
with open(os.path.join(SCRATCH, "results.json"), "w") as out:
    json.dump(results, out)
