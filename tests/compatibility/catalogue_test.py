"""Catalogues as each format saved them, with what their models were and forecast then."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from served_node import Node, main

CALL = (
    "SELECT forecast FROM ainode.forecast_values([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8], "
    "horizon => 3, model => '{}') ORDER BY step"
)


class CatalogueTest(unittest.TestCase):
    def check(self, saved):
        home = self.enterContext(tempfile.TemporaryDirectory())
        shutil.copytree(saved / "models", Path(home) / "models")
        node = self.enterContext(Node(home, ""))
        expected = json.loads((saved / "expected.json").read_text())
        for model, then in expected.items():
            [now] = [listed for listed in node.list("model", "list") if listed["id"] == model]
            self.assertEqual({key: now[key] for key in then["listed"]}, then["listed"])
            node.pull_or_skip(model)
            rows = json.loads(node.run("sql", "-json", "-c", CALL.format(model)).stdout)
            for row, value in zip(rows, then["forecast"], strict=True):
                self.assertAlmostEqual(row["forecast"], value, delta=1e-3)

    def test_format_1(self):
        self.check(Path(__file__).with_name("catalogue-1"))


if __name__ == "__main__":
    main()
