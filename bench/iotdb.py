"""Calls Chronos-2 as an IoTDB DataNode does, and measures start-up, latency, memory, heartbeats."""

import os
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iotdb_api import AINode, ttypes
from thrift.protocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

from etcd_server import reserve_address
from flags import add_rounds, parser_for
from package_peer import Package
from peer import running_peer
from turns import largest_difference, time_sides
from workloads import Run, Values, Workload, describe_machine, read_series, resident_bytes

POINTS, HORIZON = 512, 96
BUSY_CONNECTIONS = 32


def to_request(values: Values, horizon: int) -> Any:
    rows = len(values)
    hours = range(0, rows * 3_600_000, 3_600_000)
    block = struct.pack(f">iBiBBB{rows}qB{rows}d", 1, 4, rows, 2, 2, 0, *hours, 0, *values)
    return ttypes.ForecastRequest("chronos2", block, horizon, options={})


def values_of(reply: Any, horizon: int) -> Values:
    if reply.status.code != 200:
        raise RuntimeError(reply.status.message)
    return list(struct.unpack(f">{horizon}d", reply.results[0][-8 * horizon :]))


class IotdbNode:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int) -> None:
        self._process = process
        self._port = port

    def wait_for_port(self) -> None:
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return
            time.sleep(0.002)
        raise RuntimeError("the node did not start")

    @contextmanager
    def connect(self) -> Iterator[Any]:
        transport = TTransport.TFramedTransport(TSocket.TSocket("127.0.0.1", self._port))
        transport.open()
        try:
            yield AINode.Client(TBinaryProtocol.TBinaryProtocol(transport))
        finally:
            transport.close()

    def run(self, workload: Workload) -> Run:
        requests = [to_request(values, workload.horizon) for values in workload.series]
        with self.connect() as client:
            start = time.perf_counter()
            replies = [client.forecast(request) for request in requests]
            seconds = time.perf_counter() - start
        return Run(seconds, [values_of(reply, workload.horizon) for reply in replies])

    def peak_bytes(self) -> int:
        tasks = Path(f"/proc/{self._process.pid}/task").glob("*/children")
        workers = [int(pid) for task in tasks for pid in task.read_text().split()]
        return sum(resident_bytes(pid, "VmHWM") for pid in [self._process.pid, *workers])


@contextmanager
def running_node(ainode: Path) -> Iterator[IotdbNode]:
    port = int(reserve_address().split(":")[1])
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "ainode.toml").write_text(
            f"[node]\nlisten = 'unix:node.sock'\n[iotdb]\nlisten = '127.0.0.1:{port}'\n"
        )
        environment = {**os.environ, "AINODE_HOME": home}
        with subprocess.Popen(
            [ainode, "serve"], env=environment, stderr=subprocess.DEVNULL
        ) as node:
            try:
                yield IotdbNode(node, port)
            finally:
                node.terminate()


def heartbeat_seconds(node: IotdbNode, series: list[Values]) -> list[float]:
    """While each of many connections asks for one forecast after another."""
    busy = Workload("busy", HORIZON, [series])
    delays: list[float] = []
    with ThreadPoolExecutor(BUSY_CONNECTIONS) as threads, node.connect() as client:
        runs = [threads.submit(node.run, busy) for _ in range(BUSY_CONNECTIONS)]
        while not all(run.done() for run in runs):
            time.sleep(0.02)
            start = time.perf_counter()
            client.getAIHeartbeat(ttypes.HeartbeatRequest(0, len(delays) % 10 == 0))
            delays.append(time.perf_counter() - start)
        for run in runs:
            run.result()
    return delays


def main() -> None:
    parser = parser_for("iotdb", __doc__)
    add_rounds(parser)
    arguments = parser.parse_args()
    series = [values[-POINTS:] for values in read_series(arguments.data / "m4_hourly.csv.gz", 30)]
    calls = Workload("lone", HORIZON, [[values] for values in series])
    subprocess.check_call([arguments.ainode, "model", "pull", "chronos-2"])

    print(f"On {describe_machine()}\n")
    start = time.perf_counter()
    with running_node(arguments.ainode) as node:
        node.wait_for_port()
        print(f"The port opens after {time.perf_counter() - start:.2f} s")
        node.run(Workload("first", HORIZON, calls.calls[:1]))
        print(f"The first forecast is back after {time.perf_counter() - start:.2f} s", flush=True)

        with running_peer(Package("chronos-2", "float32", batch=1)) as peer:
            ours, theirs = time_sides([(node, calls), (peer, calls)], arguments.rounds)
        print(
            f"A call of {POINTS} points, {HORIZON} ahead: {ours.format_speed()}, and"
            f" {theirs.format_speed()} in chronos-forecasting:"
            f" {ours.speedup_over(theirs):.2f} times as fast. They differ by"
            f" {largest_difference(calls, ours.runs[0], theirs.runs[0]):.0e}"
        )
        delays = heartbeat_seconds(node, series)
        print(
            f"{len(delays)} heartbeats beside {BUSY_CONNECTIONS} busy connections: median"
            f" {1000 * statistics.median(delays):.1f} ms, slowest {1000 * max(delays):.1f} ms"
        )
        print(f"Peak resident memory of the node and its worker: {node.peak_bytes() >> 20} MiB")


if __name__ == "__main__":
    main()
