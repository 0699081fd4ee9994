"""Connect to a Ray cluster, or start a local Ray that uses only the loopback interface."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch

from ..errors import TppError

LOCAL_ADDRESS = "local"

# For its usage statistics, Ray Data also queries a Prometheus server on port 9090.
_NO_STATISTICS_VARIABLES = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
# Despite its name, the first variable applies to Linux too. Without it Ray finds the node's address
# through a socket to 8.8.8.8 and listens on every interface. Creating TLS certificates does too.
_LOOPBACK_VARIABLES = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USE_TLS": "0"}


def require_ray() -> None:
    """Raise `TppError` unless the `ray` extra is installed."""
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise TppError('Ray is not installed. Run pip install ".[ray]" in your clone of spacy-tpp.')


@contextmanager
def open_ray_session(address: str, *, cpu_count: int, gpu_count: int) -> Iterator[None]:
    """Keep Ray initialized for the duration of the block.

    Args:
        address: `LOCAL_ADDRESS`, or the address that `ray.init` takes for a running cluster.
        cpu_count: The number of CPUs of a local Ray.
        gpu_count: The number of GPUs of a local Ray.
    """
    variables = _NO_STATISTICS_VARIABLES | (_LOOPBACK_VARIABLES if address == LOCAL_ADDRESS else {})
    # Ray reads the variables on import, and its processes inherit them.
    with patch.dict(os.environ, variables):
        import ray

        try:
            if address == LOCAL_ADDRESS:
                _start_local_ray(cpu_count, gpu_count)
            else:
                ray.init(address, logging_level=logging.ERROR)
            yield
        except (ray.exceptions.RayError, ConnectionError) as error:
            reason = str(error).strip().splitlines()[-1:] or [type(error).__name__]
            raise TppError(f"The job on Ray stopped: {reason[0]}") from None
        finally:
            ray.shutdown()


def _start_local_ray(cpu_count: int, gpu_count: int) -> None:
    import ray
    from ray._private import accelerators, node, ray_constants

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise TppError(
            "Ray was imported with its network defaults, so it cannot be kept on this "
            "machine. Run the command in a process of its own."
        )
    # Explicit counts disable detection. If Ray detects a TPU, it queries Google's metadata server.
    accelerator_names = accelerators.get_all_accelerator_resource_names() - {"GPU"}
    # Even with the dashboard and the statistics off, Ray starts the dashboard's process, which
    # queries the metadata servers of three clouds. No public option prevents that.
    with patch.object(node.Node, "start_api_server"):
        ray.init(
            LOCAL_ADDRESS,
            num_cpus=cpu_count,
            num_gpus=gpu_count,
            resources=dict.fromkeys(accelerator_names, 0.0),
            include_dashboard=False,
            logging_level=logging.ERROR,
        )
