"""A node called through SQL, from a table in PyPI's duckdb."""

import os
import time
from unittest.mock import patch

import duckdb
import pandas

from node import Node
from workloads import Run, Workload


class DuckDbHost:
    def __init__(self, node: Node, model: str, address: str = "") -> None:
        self._environment = node.environment | {"AINODE_ADDRESS": address}
        self._model = model
        self._db = duckdb.connect(config={"allow_unsigned_extensions": True})
        self._db.load_extension(node.command("extension-path").strip())
        self._loaded: Workload | None = None

    def _load(self, workload: Workload) -> None:
        """A table for each call, so that the queries follow each other as Thrift's calls do."""
        for number, call in enumerate(workload.calls):
            rows = [(i, t, y) for i, values in enumerate(call) for t, y in enumerate(values)]
            self._db.register("frame", pandas.DataFrame(rows, columns=["id", "t", "y"]))
            self._db.execute(f"CREATE OR REPLACE TABLE series_{number} AS FROM frame")
        self._loaded = workload

    def run(self, workload: Workload) -> Run:
        if workload is not self._loaded:
            self._load(workload)
        queries = [
            f"""SELECT list(forecast ORDER BY step) FROM ainode.forecast('series_{number}',
              time_col => 't', value_col => 'y', id_cols => ['id'], model => '{self._model}',
              horizon => {workload.horizon}) GROUP BY id ORDER BY id"""
            for number in range(len(workload.calls))
        ]
        with patch.dict(os.environ, self._environment):
            start = time.perf_counter()
            results = [self._db.execute(query).fetchall() for query in queries]
            seconds = time.perf_counter() - start
        return Run(seconds, [medians for rows in results for (medians,) in rows])
