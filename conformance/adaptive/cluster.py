"""Runs a workload on a real adaptive LocalCluster on loopback, and prints what happened as JSON."""

import json
import logging
import sys
import time

import distributed
from distributed import Client, LocalCluster, wait

SAMPLE_SECONDS = 0.05
GIVE_UP_SECONDS = 600


def work(seconds, _index):
    started = time.time()
    time.sleep(seconds)
    return started, time.time()


def warm_up(cluster, client, case):
    """Teaches the scheduler the task's duration, and measures how long workers take to start."""
    began = time.time()
    cluster.scale(case["maximum"])
    joined = []
    for count in range(1, case["maximum"] + 1):
        client.wait_for_workers(count)
        joined.append(time.time() - began)
    wait(client.submit(work, case["duration"], -1, resources={"slot": 1}))
    cluster.scale(0)
    while cluster.scheduler.workers or cluster.workers:
        time.sleep(SAMPLE_SECONDS)
    return sum(joined) / len(joined)


def measure(cluster, client, case):
    futures = [client.submit(work, case["duration"], i, resources={"slot": 1}) for i in range(case["tasks"])]
    while len(cluster.scheduler.unrunnable) + len(cluster.scheduler.queued) < case["tasks"]:
        time.sleep(0.01)
    began = last = time.time()
    cluster.adapt(minimum=0, maximum=case["maximum"], interval=case["interval"], wait_count=case["waitCount"])
    spans, peak, worker_seconds, first_worker = None, 0, 0.0, None
    while (workers := len(cluster.scheduler.workers)) or spans is None:
        if workers and first_worker is None:
            first_worker = time.time() - began
        if spans is None and all(future.done() for future in futures):
            spans = client.gather(futures)
            # A worker that holds the only copy of a result is never retired.
            client.cancel(futures)
        time.sleep(SAMPLE_SECONDS)
        now = time.time()
        peak, worker_seconds, last = max(peak, workers), worker_seconds + workers * (now - last), now
        if now - began > GIVE_UP_SECONDS:
            sys.exit("the cluster did not finish and shrink")
    return {
        "makespanSeconds": max(end for _, end in spans) - began,
        "maxWaitSeconds": max(start for start, _ in spans) - began,
        "peakWorkers": peak,
        "workerSeconds": worker_seconds,
        "endSeconds": last - began,
        "firstWorkerSeconds": first_worker,
    }


def main():
    case = json.loads(sys.argv[1])
    cluster = LocalCluster(
        n_workers=0,
        threads_per_worker=case["threads"],
        resources={"slot": case["threads"]},
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    )
    with cluster, Client(cluster) as client:
        startup = warm_up(cluster, client, case)
        figures = measure(cluster, client, case)
    print(json.dumps({"version": distributed.__version__, "startupSeconds": startup, **figures}))


if __name__ == "__main__":
    main()
