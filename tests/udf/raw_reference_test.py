"""With `raw => true`, SQL gives the numbers of the model's own Python package.

The model is the second argument.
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
    """For each target, the quantiles of each step, at the model's own levels."""
    targets = {f"y{i}": target for i, target in enumerate(case["target"])}
    length = len(targets["y0"])
    past, future = case.get("past_covariates", {}), case.get("future_covariates", {})
    columns = targets | {name: past[name] + future.get(name, []) for name in past}
    selected = ", ".join(f'unnest(?) AS "{name}"' for name in columns)
    times = f"unnest(range({length + case['horizon']})) AS t"
    db.execute(f"CREATE OR REPLACE TABLE rows AS SELECT {times}, {selected}", [*columns.values()])
    query = """SELECT target, quantiles FROM ainode.forecast('rows', time_col => 't',
      value_cols => ?,
      freq => 1, raw => true, model => ?, as_of => ?, horizon => ?, quantiles => ?,
      future_covariate_cols => ?::TEXT[], past_covariate_cols => ?::TEXT[])"""
    arguments = [list(targets), MODEL, length - 1, case["horizon"], case["quantile_levels"]]
    covariates = [list(future), [name for name in past if name not in future]]
    rows = db.execute(query, arguments + covariates).fetchall()
    return [[steps for target, steps in rows if target == name] for name in targets]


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
            values = [[value for value in each if value is not None] for each in case["target"]]
            # The node refuses fewer than three values, whatever the model.
            if min(map(len, values)) >= 3:
                with self.subTest(case["name"]):
                    for target in zip(forecast(db, case), case["expected"], values, strict=True):
                        self.check(*target)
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
