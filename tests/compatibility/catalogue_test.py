"""Catalogues as each format saved them, with what their models were and forecast then."""

import json
import math
import shutil
import tempfile
import unittest
from pathlib import Path

from served_node import Node, main

CALL = (
    "SELECT forecast FROM ainode.forecast_values([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8], "
    "horizon => 3, model => '{}') ORDER BY step"
)


def forecast(node, model):
    rows = json.loads(node.run("sql", "-json", "-c", CALL.format(model)).stdout)
    return [row["forecast"] for row in rows]


class CatalogueTest(unittest.TestCase):
    def check(self, saved):
        """A model with no recorded forecast need only be listed as it was."""
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(saved, home, dirs_exist_ok=True)
        node = Node(str(home), "")
        if (home / "hub").exists():
            node.environment |= {"HF_HUB_CACHE": str(home / "hub"), "HF_HUB_OFFLINE": "1"}
        self.enterContext(node)
        expected = json.loads((saved / "expected.json").read_text())
        self.assertEqual(set(expected), {each.name for each in (saved / "models").iterdir()})
        for model, then in expected.items():
            [now] = [listed for listed in node.list("model", "list") if listed["id"] == model]
            self.assertEqual({key: now[key] for key in then["listed"]}, then["listed"])
            self.assertNotEqual(now["state"], "damaged", now["note"])
            if "forecast" in then:
                node.pull_or_skip(model)
                for value, recorded in zip(forecast(node, model), then["forecast"], strict=True):
                    self.assertAlmostEqual(value, recorded, delta=1e-3)
        return node

    def test_format_1(self):
        self.check(Path(__file__).with_name("catalogue-1"))

    def test_the_other_kinds_of_entry_that_commit_c8a907f_wrote(self):
        """Sharded weights, built-in models that were pinned from the hub's cache and from IoTDB's
        folder, and a user's model under an id that is now built in. Those of the family timer have
        the weights of `copied` in catalogue-1, and so its forecast."""
        node = self.check(Path(__file__).with_name("catalogue-1-c8a907f"))
        self.assertTrue(all(map(math.isfinite, forecast(node, "sundial"))))
        self.assertEqual(node.run("model", "remove", "chronos-2-small").returncode, 0)
        self.assertTrue(node.list("model", "show", "chronos-2-small")["built_in"])


if __name__ == "__main__":
    main()
