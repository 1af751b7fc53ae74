"""Forecasts tables in PostgreSQL and the same series through Thrift, then times cancels."""

import argparse
import os
import signal
import threading
import time
from dataclasses import dataclass
from typing import Any

import psycopg

from etcd_server import reserve_address
from flags import add_rounds, parser_for
from node import Node, serving_node
from postgres_server import Server, running_postgres
from turns import largest_difference, time_sides
from workloads import Run, Workload, describe_machine, load_workloads, resident_bytes

COLUMNS = "{:<10}{:>7}{:>14}{:>14}{:>22}{:>12}"
CALL = """SELECT * FROM ainode.forecast_rows(%s, time_col => 't', value_col => 'y',
  id_cols => ARRAY['id'], horizon => %s, model => %s) AS t(id int, step int, forecast float8)"""


def parse_arguments() -> argparse.Namespace:
    parser = parser_for("postgres", __doc__)
    parser.add_argument("--model", default="chronos-2")
    add_rounds(parser)
    return parser.parse_args()


def load_table(db: Any, workload: Workload) -> None:
    """In the order of time, as a table of readings grows, and with no index."""
    rows = [(t, i, y) for i, values in enumerate(workload.series) for t, y in enumerate(values)]
    db.execute(f"CREATE TABLE {workload.name} (t int, id int, y float8)")
    with db.cursor().copy(f"COPY {workload.name} FROM STDIN") as copy:
        for row in sorted(rows):
            copy.write_row(row)
    db.execute(f"VACUUM ANALYZE {workload.name}")


@dataclass
class InSql:
    db: Any
    table: str
    model: str

    def run(self, workload: Workload) -> Run:
        source = f"SELECT * FROM {self.table} WHERE id < {len(workload.series)}"
        start = time.perf_counter()
        rows = self.db.execute(CALL, [source, workload.horizon, self.model]).fetchall()
        run = Run(time.perf_counter() - start, [[] for _ in workload.series])
        for series, _, forecast in sorted(rows):
            run.medians[series].append(forecast)
        return run


def compare(node: Node, db: Any, workload: Workload, model: str, rounds: int) -> None:
    load_table(db, workload)
    in_sql = InSql(db, workload.name, model)
    sql, bare = time_sides([(in_sql, workload), (node, workload)], rounds)
    difference = largest_difference(workload, sql.runs[0], bare.runs[0])
    count = len(workload.series)
    speeds = sql.format_speed(), bare.format_speed()
    share = f"{sql.speedup_over(bare):.0%}"
    print(COLUMNS.format(workload.name, count, *speeds, share, f"{difference:.0e}"), flush=True)


def seconds_to_stop(server: Server, node_pid: int, model: str, by_timeout: bool) -> float:
    """The node is frozen in mid-job, shortly before the query is told to stop."""
    with server.connect() as db, server.connect() as other:
        db.execute(f"SET statement_timeout = {700 if by_timeout else 0}")
        cancel = [f"SELECT pg_cancel_backend({db.info.backend_pid})"]
        timers = [threading.Timer(0.5, os.kill, [node_pid, signal.SIGSTOP])]
        timers += [] if by_timeout else [threading.Timer(0.7, other.execute, cancel)]
        start = time.perf_counter()
        for timer in timers:
            timer.start()
        try:
            db.execute(CALL, ["equal", 5000, model])
        except psycopg.errors.QueryCanceled:
            return time.perf_counter() - start - 0.7
        finally:
            for timer in timers:
                timer.join()
            os.kill(node_pid, signal.SIGCONT)
    raise RuntimeError("the query ended before it could be stopped")


def main() -> None:
    arguments = parse_arguments()
    model = arguments.model
    address = reserve_address()
    with (
        serving_node(arguments.ainode, model, address) as node,
        running_postgres({"ainode.address": address}) as server,
        server.connect() as db,
    ):
        version = db.execute("SHOW server_version").fetchone()[0]
        print(f"{model} and PostgreSQL {version} on {describe_machine()}\n")
        print(
            COLUMNS.format("workload", "series", "PostgreSQL", "bare client", "share", "difference")
        )
        lone, *bulk = load_workloads(arguments.data, 1000)
        node.run(lone)
        for workload in bulk:
            compare(node, db, workload, model, arguments.rounds)
        print(f"\nThe backend's peak RSS: {resident_bytes(db.info.backend_pid, 'VmHWM') >> 20} MiB")
        node_pid = node.status()["pid"]
        for name, by_timeout in [("statement_timeout", True), ("pg_cancel_backend", False)]:
            worst = max(seconds_to_stop(server, node_pid, model, by_timeout) for _ in range(10))
            print(f"{name} with the node stalled, the worst of 10: {1000 * worst:.0f} ms")


if __name__ == "__main__":
    main()
