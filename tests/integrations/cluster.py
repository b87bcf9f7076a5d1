"""A real Ray cluster of two nodes that stays on 127.0.0.1 and calls no other machine."""

import os
import tempfile
from contextlib import contextmanager, suppress
from unittest import mock

QUIET = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this makes loopback the node's IP.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_raylet_start_wait_time_s": "300",  # A busy machine is slow to start processes.
    "RAY_worker_register_timeout_seconds": "300",
    "RAY_agent_register_timeout_ms": "300000",
}


@contextmanager
def two_nodes():
    """Ray must first be imported inside this block, since it reads its settings once."""
    with mock.patch.dict(os.environ, QUIET), tempfile.TemporaryDirectory(prefix="ray") as folder:
        os.environ["RAY_TMPDIR"] = folder
        import ray
        from ray._private import node, ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported too early"
        cluster = Cluster(enable_token_auth=False)
        options = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "resources": {"TPU": 0}}
        try:
            # Even with the dashboard and usage statistics off, the dashboard's process starts and
            # asks the cloud metadata addresses where it is. Nothing here needs that process.
            with mock.patch.object(node.Node, "start_api_server"):
                cluster.add_node(
                    include_dashboard=False, no_monitor=True, include_log_monitor=False, **options
                )
                cluster.add_node(**options)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


def verifying_workers(node):
    """This node's Ray workers that have started a sandbox."""
    import psutil  # Ray brings it.

    found = []
    for worker in psutil.Process(node.all_processes["raylet"][0].process.pid).children():
        with suppress(psutil.Error):
            if any("autopyverifier_sandbox" in str(child.cmdline()) for child in worker.children()):
                found.append(worker)
    return found


def kill_in_a_batch(node, done):
    """Kill a worker of this node while it holds a batch. False if `done` is set before that."""
    import psutil

    while not done.wait(0.005):
        for worker in verifying_workers(node):
            with suppress(psutil.NoSuchProcess):
                worker.suspend()  # So that it cannot finish between the look and the kill.
                if "IDLE" not in worker.name():  # Ray names a worker after its task.
                    worker.kill()
                    return True
                worker.resume()
    return False
