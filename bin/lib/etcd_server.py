"""An etcd on the loopback interface, for tests and benchmarks."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@contextmanager
def running_etcd() -> Iterator[str]:
    """Gives its address."""
    programs = os.environ["AINODE_TEST_ETCD"]
    address, peer = free_address(), f"http://{free_address()}"
    with tempfile.TemporaryDirectory() as data:
        command = [
            f"{programs}/etcd",
            f"--data-dir={data}",
            f"--listen-client-urls=http://{address}",
            f"--advertise-client-urls=http://{address}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                health = [f"--endpoints={address}", "--command-timeout=60s", "endpoint", "health"]
                subprocess.run([f"{programs}/etcdctl", *health], check=True, capture_output=True)
                yield address
            finally:
                process.kill()
