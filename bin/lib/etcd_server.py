"""An etcd on the loopback interface, for tests and benchmarks."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


def reserve_address() -> str:
    """An address for a server that starts later. Its port is held until this process ends.

    Linux does not pick a port that is bound, but it lets a server that names the port listen
    there, as long as both sockets have SO_REUSEADDR.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    holder.detach()
    return f"127.0.0.1:{port}"


@contextmanager
def running_etcd() -> Iterator[str]:
    """Gives its address."""
    programs = os.environ["AINODE_TEST_ETCD"]
    address, peer = reserve_address(), f"http://{reserve_address()}"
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
