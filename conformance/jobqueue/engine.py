"""Makes each case's cluster with the real dask-jobqueue, and reports its job script. Nothing is started or submitted."""

import asyncio
import json
import os
import re
import shlex
import sys
import warnings

import dask
import dask_jobqueue
from dask.utils import parse_bytes
from distributed.cli.dask_worker import main

warnings.simplefilter("ignore")


def workers_of(script):
    """The options that the worker's own parser finds in the script's last line."""
    words = shlex.split(script.strip().splitlines()[-1])
    options = main.make_context("worker", words[3:]).params
    processes = int(options["n_workers"] or 1)
    if processes > 1 and not options["nanny"]:
        raise ValueError("several processes need a nanny")
    items = (options["resources"] or "").replace(",", " ").split()
    return {
        "processes": processes,
        "nthreads": options["nthreads"],
        "memory": parse_bytes(options["memory_limit"]) * processes,
        "resources": {name: float(amount) for name, amount in (item.split("=") for item in items)},
    }


async def observe(case):
    with dask.config.set({f"jobqueue.{case['system']}.{key}": value for key, value in case["config"].items()}):
        cluster = getattr(dask_jobqueue, case["className"])(asynchronous=True, **case["arguments"])
        cluster._correct_state = lambda: None
        script = cluster.job_script()
        result = workers_of(script)
        result["header"] = [line for line in script.splitlines() if re.match(r"#(SBATCH|PBS|\$|BSUB) ", line)]
        if result["memory"] < 1e6:
            # Scaling by memory would plan billions of such jobs.
            return result
        if case["method"] == "scale":
            cluster.scale(**case["amounts"])
            result["replicas"] = len(cluster.worker_spec) * result["processes"]
        else:
            adaptive = cluster.adapt(**case["amounts"])
            adaptive.stop()
            result["adapt"] = {"minimum": adaptive.minimum, "maximum": adaptive.maximum}
        return result


async def observe_all(cases):
    results = []
    for case in cases:
        try:
            results.append(await observe(case))
        except Exception as error:
            results.append({"refused": repr(error)[:200]})
    return results


results = asyncio.run(observe_all(json.load(sys.stdin)))
json.dump({"version": dask_jobqueue.__version__, "dask": dask.__version__, "results": results}, sys.stdout)
sys.stdout.flush()
# At exit, distributed would wait to close clusters that were never started.
os._exit(0)
