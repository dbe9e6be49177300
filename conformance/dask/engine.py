"""Runs cases on real Dask, on loopback. Reads a JSON list on standard input, and prints what happened to each."""

import asyncio
import contextlib
import copy
import gc
import json
import logging
import math
import os
import subprocess
import sys
import warnings

import dask
import distributed
from distributed import Client, Scheduler, Worker
from distributed.cli import dask_worker

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.disk": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
# Bash runs each script with this function in the place of Dask's command, so that we see what the command would get.
RECORD = r"""dask() { shift; printf '%s\0' "$@"; printf '\1'; env -0; }; dask-worker() { dask worker "$@"; }; . "$1" """


def load_config(paths, env):
    """Dask's whole configuration, as a new process would load it."""
    config = {}
    dask.config.refresh(config=config, paths=paths, env=env)
    return config


def parse_command(args):
    """The options that `dask worker` gives to each process that it starts."""
    started = []

    class Recorder:
        def __init__(self, *_, nthreads, resources, **__):
            started.append({"nthreads": nthreads, "resources": resources})

        def __await__(self):
            return self.finished().__await__()

        async def finished(self):
            pass

    dask_worker.Nanny = Recorder
    # The command triples the collector's thresholds, which would overflow after a few runs in one process.
    thresholds = gc.get_threshold()
    try:
        dask_worker.main.main(args, standalone_mode=False)
    finally:
        gc.set_threshold(*thresholds)
    return started


def prepare(worker):
    """The configuration and the options of a case's worker, or None if Dask refuses them."""
    try:
        if worker["path"].endswith(".yaml"):
            return load_config([worker["path"]], {}), [{"nthreads": worker["nthreads"]}]
        env = {"PATH": os.environ["PATH"]}
        output = subprocess.run(["bash", "-c", RECORD, "-", worker["path"]], env=env, capture_output=True).stdout
        args, variables = (part.split("\0")[:-1] for part in output.decode().split("\1"))
        return load_config([], dict(each.split("=", 1) for each in variables)), parse_command(args)
    except (Exception, SystemExit):
        return None


def usable(amount):
    return amount if type(amount) in (int, float) and math.isfinite(amount) and amount >= 0 else None


async def hold():
    await sys.modules["__main__"].gate.wait()


async def settle(scheduler, workers, futures):
    """Waits until each task has failed, has no worker, or has reached one."""

    def is_settled(future):
        task = scheduler.tasks.get(future.key)
        reached = any(future.key in worker.state.tasks for worker in workers)
        return future.status == "error" or reached or (task and task.state in ("no-worker", "erred"))

    async with asyncio.timeout(20):
        while not all(map(is_settled, futures)):
            await asyncio.sleep(0.002)


async def place(scheduler, workers, request):
    """What becomes of one task, and how many like it can run at once."""
    async with Client(scheduler.address, asynchronous=True) as client:
        first = client.submit(hold, resources=request, pure=False)
        await settle(scheduler, workers, [first])
        if not any(worker.state.executing for worker in workers):
            task = scheduler.tasks.get(first.key)
            return {"outcome": "pending" if first.status != "error" and task.state != "erred" else "error"}
        # Each worker gets more tasks than it has threads, since the scheduler may deal unpinned ones unevenly.
        futures = [
            client.submit(hold, resources=request, pure=False, workers=[worker.address])
            for worker in workers
            for _ in range(worker.state.nthreads + 1)
        ]
        await settle(scheduler, workers, futures)
        concurrency = sum(len(worker.state.executing) for worker in workers)
        gate.set()
        return {"outcome": "runs", "concurrency": concurrency}


async def run(prepared, request):
    global gate
    gate = asyncio.Event()
    async with contextlib.AsyncExitStack() as stack:
        scheduler = await stack.enter_async_context(Scheduler(port=0, **LOOPBACK))
        workers, pools = [], []
        for launch in prepared:
            try:
                config, processes = launch
                resources = config["distributed"]["worker"]["resources"]
                with dask.config.set({"distributed.worker.resources": copy.deepcopy(resources)}):
                    made = [Worker(scheduler.address, memory_limit=0, **options, **LOOPBACK) for options in processes]
                workers += [await stack.enter_async_context(worker) for worker in made]
                advertised = scheduler.workers[made[0].address].resources
                amounts = {name: usable(amount) for name, amount in advertised.items()}
                pools.append({"replicas": len(made), "nthreads": made[0].state.nthreads, "resources": amounts})
            except Exception:
                pools.append(None)
        return {"pools": pools, **await place(scheduler, workers, request)}


def main():
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    dask.config.set(QUIET)
    results = []
    for case in json.load(sys.stdin):
        prepared = [prepare(worker) for worker in case["workers"]]
        results.append(asyncio.run(run(prepared, case["request"])))
    json.dump({"version": distributed.__version__, "results": results}, sys.stdout)


if __name__ == "__main__":
    main()
