"""With `raw => true`, SQL gives the numbers of the model's own Python package.

The model is the second argument. Cases with several targets have no form in SQL.
"""

import json
import os
import statistics
import sys
import tempfile
import unittest
from pathlib import Path

from served_node import Node, main

MODEL = sys.argv.pop(1)
CASES = Path(os.environ.get("AINODE_SHARED", "../shared")) / f"reference/{MODEL}.jsonl"


def forecast(db, case):
    """The quantiles of each step, at the model's own levels."""
    [target] = case["target"]
    past, future = case.get("past_covariates", {}), case.get("future_covariates", {})
    columns = {"y": target} | {name: past[name] + future.get(name, []) for name in past}
    selected = ", ".join(f'unnest(?) AS "{name}"' for name in columns)
    times = f"unnest(range({len(target) + case['horizon']})) AS t"
    db.execute(f"CREATE OR REPLACE TABLE rows AS SELECT {times}, {selected}", [*columns.values()])
    query = """SELECT quantiles FROM ainode.forecast('rows', time_col => 't', value_col => 'y',
      freq => 1, raw => true, model => ?, as_of => ?, horizon => ?, quantiles => ?,
      future_covariate_cols => ?::TEXT[], past_covariate_cols => ?::TEXT[])"""
    arguments = [MODEL, len(target) - 1, case["horizon"], case["quantile_levels"]]
    covariates = [list(future), [name for name in past if name not in future]]
    return [row for (row,) in db.execute(query, arguments + covariates).fetchall()]


class RawReference(unittest.TestCase):
    def test_every_case_is_within_tolerance(self):
        if not CASES.exists():
            self.skipTest(f"there is no {CASES}")
        node = Node(self.enterContext(tempfile.TemporaryDirectory()), "")
        node.pull_or_skip(MODEL)
        self.enterContext(node)
        os.environ.update(node.environment)
        db = self.enterContext(node.duckdb())
        checked = 0
        for case in map(json.loads, CASES.read_text().splitlines()):
            values = [value for value in case["target"][0] if value is not None]
            # The node refuses fewer than three values, whatever the model.
            if len(case["target"]) == 1 and len(values) >= 3:
                with self.subTest(case["name"]):
                    self.check(forecast(db, case), case["expected"][0], values)
                checked += 1
        self.assertGreaterEqual(checked, 12)

    def check(self, steps, levels, values):
        mean, deviation = statistics.fmean(values), statistics.pstdev(values)
        for ours, theirs in zip(steps, zip(*levels, strict=True), strict=True):
            # The package's quantiles may cross, and the node's never do.
            for number, expected in zip(ours, sorted(theirs), strict=True):
                tolerance = 2e-4 * max(deviation, abs(expected - mean)) + 2e-6 * abs(expected)
                self.assertAlmostEqual(number, expected, delta=tolerance)


if __name__ == "__main__":
    main()
