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

    def run(self, workload: Workload) -> Run:
        run = Run(0, [])
        for call in workload.calls:
            rows = [(i, t, y) for i, values in enumerate(call) for t, y in enumerate(values)]
            self._db.register("frame", pandas.DataFrame(rows, columns=["id", "t", "y"]))
            self._db.execute("CREATE OR REPLACE TABLE series AS FROM frame")
            query = f"""SELECT list(forecast ORDER BY step) FROM ainode.forecast('series',
              time_col => 't', value_col => 'y', id_cols => ['id'], model => '{self._model}',
              horizon => {workload.horizon}) GROUP BY id ORDER BY id"""
            with patch.dict(os.environ, self._environment):
                start = time.perf_counter()
                medians = [median for (median,) in self._db.execute(query).fetchall()]
            run = Run(run.seconds + time.perf_counter() - start, run.medians + medians)
        return run
