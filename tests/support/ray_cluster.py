"""This is the only way in which a test may start a Ray, and it may join one only inside it."""

import contextlib
import os
from unittest import mock


@contextlib.contextmanager
def local_cluster(cpus):
    """Start a Ray that talks to nothing beyond this machine, and yield its address.

    The patches last for the whole block, so they also cover this process's own connection, and
    subprocesses inherit the variables. If Ray's insides change, they fail before anything starts.
    """
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    variables = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    head = {"num_cpus": cpus, "node_ip_address": "127.0.0.1", "include_dashboard": False}
    with (
        # Ray swaps 127.0.0.1 for the machine's outward address unless its clusters are turned off.
        mock.patch.dict(os.environ, variables),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and the statistics off, Ray still starts the dashboard's process, which
        # asks the clouds' metadata addresses where it runs. So does its search for TPUs.
        mock.patch.object(Node, "start_api_server"),
    ):
        cluster = Cluster(initialize_head=True, head_node_args=head | {"resources": {"TPU": 0}})
        try:
            yield cluster.address
        finally:
            ray.shutdown()
            cluster.shutdown()
