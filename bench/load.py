"""Latency beside a bulk query or a starting worker, a crowd of clients, and the node's memory."""

import math
import os
import random
import resource
import signal
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ainode_api import ttypes

from flags import parser_for, positive
from node import Node, running_node, to_series
from turns import ratio, take_turns
from workloads import describe_machine, resident_bytes

MODEL = "chronos-2"
SMALL_MODEL = "chronos-bolt-tiny"


def made_up_series(seed: int, length: int = 512) -> Any:
    noise = random.Random(seed)
    return to_series(
        [math.sin(step * math.pi / 12) + noise.gauss(0, 0.2) for step in range(length)]
    )


def request_for(model: str, horizon: int, series: list[Any]) -> Any:
    return ttypes.ForecastRequest(
        ttypes.JobOptions(model=model, horizon=horizon, time_type="integer"), series
    )


def timed(client: Any, request: Any) -> float:
    start = time.perf_counter()
    results = client.forecast(request).results
    seconds = time.perf_counter() - start
    if any(result.status != "ok" for result in results):
        raise RuntimeError(f"a series was not forecast: {results[0].message}")
    return seconds


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


@contextmanager
def repeating(*actions: Callable[[], object]) -> Iterator[None]:
    """Each on a thread of its own, for as long as the block runs."""
    done = threading.Event()

    def repeat(action: Callable[[], object]) -> None:
        while not done.is_set():
            action()

    with ThreadPoolExecutor(len(actions)) as threads:
        running = [threads.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            done.set()
        for thread in running:
            thread.result()


def measure_latency(ainode: Path, calls: int) -> None:
    lone = request_for(MODEL, 48, [made_up_series(0)])
    bulk = request_for(MODEL, 48, [made_up_series(seed) for seed in range(414)])
    larger = f'[[pool]]\nmodel = "{MODEL}"\nmax_step_tokens = '
    with (
        running_node(ainode, MODEL) as node,
        running_node(ainode, MODEL, larger + "1024") as second,
        running_node(ainode, MODEL, larger + "8192") as third,
        node.connect() as client,
        node.connect() as bulk_client,
        second.connect() as second_client,
        third.connect() as third_client,
    ):
        bulk_clients = (bulk_client, second_client, third_client)
        for warming in bulk_clients:
            timed(warming, lone)
        idle = statistics.median(timed(client, lone) for _ in range(50))
        by_default, *by_larger = take_turns([partial(timed, c, bulk) for c in bulk_clients], 4)

        pauses = random.Random(1)
        loaded = []
        with repeating(lambda: timed(bulk_client, bulk)):
            for _ in range(calls):
                time.sleep(pauses.uniform(0, 0.2))
                loaded.append(timed(client, lone))
        cap = node.status()["pools"][0]["max_step_tokens"]

    print(f"A lone {MODEL} forecast: {1000 * idle:.1f} ms when idle. During a bulk query:")
    for name, share in (("median", 0.5), ("p99", 0.99), ("worst", 1)):
        seconds = percentile(loaded, share)
        print(f"  {name:<7}{1000 * seconds:6.0f} ms, {seconds / idle:.1f}x")
    rates = [414 / statistics.median(side) for side in (by_default, *by_larger)]
    kept = ratio(min(by_larger, key=statistics.median), by_default)
    print(
        f"Bulk: {rates[0]:.1f} series/s with the default of {cap} tokens a step, "
        f"{rates[1]:.1f} with 1024 and {rates[2]:.1f} with 8192: "
        f"{kept:.1%} of the better one's"
    )


def measure_starts(ainode: Path) -> None:
    lone = request_for(SMALL_MODEL, 48, [made_up_series(0)])

    def pool_of(model: str) -> Any:
        return next(pool for pool in node.status()["pools"] if model in pool["model"].split(","))

    def load(model: str) -> None:
        node.command("model", "load", model)

    def restart(model: str) -> None:
        killed = pool_of(model)["pids"]
        os.kill(killed[0], signal.SIGKILL)
        while (pool := pool_of(model))["state"] != "ready" or pool["pids"] == killed:
            time.sleep(0.2)

    def report(name: str, action: Callable[[str], None], model: str) -> None:
        latencies: list[float] = []

        def call() -> None:
            latencies.append(timed(client, lone))
            time.sleep(0.01)

        start = time.perf_counter()
        with repeating(call):
            action(model)
        print(
            f"  while {model} {name} ({time.perf_counter() - start:.1f} s): {len(latencies)} calls,"
            f" median {1000 * statistics.median(latencies):.0f} ms,"
            f" worst {1000 * max(latencies):.0f} ms"
        )

    with running_node(ainode, SMALL_MODEL) as node, node.connect() as client:
        timed(client, lone)
        idle = statistics.median(timed(client, lone) for _ in range(50))
        print(f"A lone {SMALL_MODEL} forecast: {1000 * idle:.1f} ms when idle.")
        for model in (MODEL, "timesfm-2.5", "arima"):
            node.command("model", "pull", model)
            report("loads", load, model)
            report("restarts", restart, model)


def exchange_one(client: Any, options: Any, series: Any) -> str:
    """As ainode's own clients do it: the series is sent once the node has room."""
    job = client.open_job(options).job_id
    size = len(series.times) + len(series.values)
    accepted = credit = 0
    while True:
        sends = credit > 0 and not accepted
        reply = client.exchange(
            ttypes.ExchangeRequest(
                job_id=job,
                sequence=accepted,
                series=[series] if sends else [],
                end_of_input=sends or accepted == 1,
                max_wait_ms=100,
                next_series_bytes=0 if sends or accepted else size,
            )
        )
        if reply.status.error:
            raise reply.status.error
        accepted, credit = reply.accepted, reply.credit
        if reply.results:
            client.close_job(job)
            return str(reply.results[0].status)


def measure_large_jobs(ainode: Path) -> None:
    jobs = 200
    request = request_for(SMALL_MODEL, 48, [made_up_series(0, 1_000_000)])
    backtest = ttypes.JobOptions(
        model=SMALL_MODEL, horizon=48, time_type="integer", operation="backtest", windows=2
    )
    ways: dict[str, Callable[[Any], str]] = {
        "forecast calls": lambda client: client.forecast(request).results[0].status,
        "forecasts by exchange": lambda client: exchange_one(
            client, request.options, request.series[0]
        ),
        "backtests by exchange": lambda client: exchange_one(client, backtest, request.series[0]),
    }

    def outcome(way: Callable[[Any], str]) -> str:
        with node.connect() as client:
            try:
                return way(client)
            except ttypes.NodeError as error:
                return f"refused ({error.message.split(';')[0]})"

    print(f"{jobs} jobs at once, each on a million points, under max_queued_memory = 256MiB:")
    for name, way in ways.items():
        with running_node(ainode, SMALL_MODEL) as node, ThreadPoolExecutor(jobs) as threads:
            start = time.perf_counter()
            outcomes = Counter(threads.map(outcome, jobs * [way]))
            seconds = time.perf_counter() - start
            peak = resident_bytes(node.status()["pid"], "VmHWM") >> 20
        counts = ", ".join(f"{count} {what}" for what, count in outcomes.most_common())
        print(f"  {name}: {counts} in {seconds:.0f} s; node {peak} MiB")


def call_as_crowd(node: Node, clients: int, calls: int) -> tuple[Counter[str], list[float]]:
    outcomes: list[str] = []
    latencies: list[float] = []
    together = threading.Barrier(clients)

    def call(seed: int) -> None:
        request = request_for(MODEL, 48, [made_up_series(seed)])
        together.wait()
        for _ in range(calls):
            try:
                with node.connect() as client:
                    latencies.append(timed(client, request))
                outcomes.append("answered")
            except ttypes.NodeError as error:
                outcomes.append(f"refused ({error.message.split(';')[0]})")
            except Exception as error:
                outcomes.append(f"LOST ({error})")

    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(call, range(clients)))
    return Counter(outcomes), latencies


def measure_crowd(ainode: Path) -> None:
    print("256 clients, 3 calls each, beside 500 idle connections:")
    for name, config in (
        ("defaults", ""),
        ("600 connections", "[limits]\nmax_connections = 600\n"),
    ):
        with running_node(ainode, MODEL, config) as node, ExitStack() as idle:
            timed(idle.enter_context(node.connect()), request_for(MODEL, 48, [made_up_series(0)]))
            for _ in range(499):
                idle.enter_context(node.connect())
            outcomes, latencies = call_as_crowd(node, 256, 3)
            counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
            peak = resident_bytes(node.status()["pid"], "VmHWM") >> 20
        print(f"  {name}: {counts}; the slowest in {max(latencies):.1f} s; node {peak} MiB")


def measure_memory(ainode: Path, minutes: int) -> None:
    """Three models, with mixed sizes, new connections, timeouts and bad calls."""
    dice = random.Random(1)
    series = [made_up_series(seed, dice.randint(20, 2000)) for seed in range(200)]
    outcomes: list[str] = []

    def call(model: str, most_series: int, most_steps: int) -> None:
        chosen = dice.sample(series, dice.randint(1, most_series))
        request = request_for(model, dice.randint(0, most_steps), chosen)
        request.options.timeout = dice.choice([0.2, 60, 60, 60])
        try:
            with node.connect() as client:
                timed(client, request)
            outcomes.append("answered")
        except ttypes.NodeError as error:
            outcomes.append(error.code)

    with (
        running_node(ainode, MODEL) as node,
        repeating(
            lambda: call(MODEL, 20, 100),
            lambda: call(SMALL_MODEL, 50, 100),
            lambda: call(SMALL_MODEL, 1, 20),
            lambda: call("timesfm-2.5", 3, 400),
        ),
    ):
        print("Resident MiB under mixed load:")
        for minute in range(1, minutes + 1):
            time.sleep(60)
            status = node.status()
            sizes = [f"node {resident_bytes(status['pid']) / 2**20:.1f}"] + [
                f"{pool['model']} {resident_bytes(pool['pids'][0]) / 2**20:.1f}"
                for pool in status["pools"]
            ]
            print(f"  minute {minute:>2}: {', '.join(sizes)}", flush=True)
    print(f"  calls: {dict(Counter(outcomes))}")


def main() -> None:
    parser = parser_for("load", __doc__, data=False)
    parser.add_argument("--only", choices=["latency", "starts", "crowd", "large", "memory"])
    parser.add_argument(
        "--calls", type=positive, default=300, help="lone calls beside the bulk query"
    )
    parser.add_argument("--minutes", type=positive, default=10, help="of the run for memory")
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print(f"On {describe_machine()}\n")
    if arguments.only in (None, "latency"):
        measure_latency(arguments.ainode, arguments.calls)
    if arguments.only in (None, "starts"):
        measure_starts(arguments.ainode)
    if arguments.only in (None, "crowd"):
        measure_crowd(arguments.ainode)
    if arguments.only in (None, "large"):
        measure_large_jobs(arguments.ainode)
    if arguments.only in (None, "memory"):
        measure_memory(arguments.ainode, arguments.minutes)


if __name__ == "__main__":
    main()
