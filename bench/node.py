"""A node of the benchmark's own, called through Thrift's Python client."""

import json
import os
import subprocess
import tempfile
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ainode_api import Forecaster, ttypes
from thrift.protocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

from workloads import Run, Values, Workload, resident_bytes


class Node:
    def __init__(self, ainode: Path, home: Path, model: str) -> None:
        self.program = ainode
        self.environment = {**os.environ, "AINODE_HOME": str(home), "AINODE_ADDRESS": ""}
        self._model = model
        self._socket = home / "node.sock"
        self.status()  # Starts it.

    @contextmanager
    def connect(self) -> Iterator[Any]:
        transport = TTransport.TFramedTransport(TSocket.TSocket(unix_socket=str(self._socket)))
        transport.open()
        try:
            yield Forecaster.Client(TBinaryProtocol.TBinaryProtocolAccelerated(transport))
        finally:
            transport.close()

    def status(self) -> Any:
        return json.loads(self.command("status", "--json"))

    def command(self, *arguments: str) -> str:
        return subprocess.check_output([self.program, *arguments], env=self.environment, text=True)

    def run(self, workload: Workload) -> Run:
        options = ttypes.JobOptions(
            model=self._model,
            horizon=workload.horizon,
            time_type="integer",
            options=json.dumps({"season": workload.season}),
        )
        requests = [
            ttypes.ForecastRequest(options, [to_series(values) for values in call])
            for call in workload.calls
        ]
        with self.connect() as client:
            start = time.perf_counter()
            replies = [client.forecast(request) for request in requests]
            seconds = time.perf_counter() - start
        results = [result for reply in replies for result in reply.results]
        return Run(seconds, [list(array("d", result.forecast)) for result in results])

    def peak_bytes(self) -> int:
        status = self.status()
        workers = [pid for pool in status["pools"] for pid in pool["pids"]]
        return sum(resident_bytes(pid, "VmHWM") for pid in [status["pid"], *workers])


def to_series(values: Values) -> ttypes.Series:
    return ttypes.Series(
        times=array("q", range(len(values))).tobytes(), values=array("d", values).tobytes()
    )


@contextmanager
def running_node(
    ainode: Path, model: str, config: str = "", checkpoint: Path | None = None
) -> Iterator[Node]:
    """With a checkpoint, that is first added under the model's id."""
    with tempfile.TemporaryDirectory() as home:
        if checkpoint:
            environment = {**os.environ, "AINODE_HOME": home, "AINODE_ADDRESS": ""}
            subprocess.check_output([ainode, "model", "add", model, checkpoint], env=environment)
        # The peer's turn may outlast the default.
        (Path(home) / "ainode.toml").write_text("[node]\nidle_exit_seconds = 3600\n" + config)
        node = Node(ainode, Path(home), model)
        try:
            yield node
        finally:
            node.command("stop")


@contextmanager
def serving_node(ainode: Path, model: str, address: str, config: str = "") -> Iterator[Node]:
    """One that other users can reach too."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "ainode.toml").write_text(f"[node]\nlisten = '{address}'\n{config}")
        with (home / "err").open("w") as err:
            environment = {**os.environ, "AINODE_HOME": name}
            process = subprocess.Popen([ainode, "serve"], env=environment, stderr=err)
        try:
            while not (home / "node.sock").exists():
                if process.poll() is not None:
                    raise RuntimeError(f"the node did not start: {(home / 'err').read_text()}")
                time.sleep(0.05)
            yield Node(ainode, home, model)
        finally:
            process.terminate()
            process.wait()
