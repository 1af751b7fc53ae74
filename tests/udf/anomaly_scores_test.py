"""With default settings, detect_anomalies finds labelled incidents and planted spikes."""

import os
import tempfile
import unittest
from pathlib import Path

from anomaly_scores import NabFile, load_nab, nab_score, plant_spikes, scan_nab
from served_node import SMALL_MODEL, Node, main

DATA = Path(os.environ.get("AINODE_SHARED", "../shared")) / "data"
MODEL = f"model => '{SMALL_MODEL}'"


class NabScore(unittest.TestCase):
    def test_it_is_0_for_no_alerts_and_100_for_one_at_the_start_of_each_window(self):
        windows = [(1000, 1099), (3000, 3099)]
        self.assertEqual(nab_score([NabFile(4000, windows, [])]), 0)
        self.assertAlmostEqual(nab_score([NabFile(4000, windows, [10, 1000, 1050, 3000])]), 100)

    def test_a_false_alert_costs_less_just_after_a_window(self):
        far, near = (
            nab_score([NabFile(4000, [(1000, 1099)], [1000, row])]) for row in (2000, 1109)
        )
        self.assertAlmostEqual(far, 94.5)
        self.assertAlmostEqual(near, 98.64, places=2)


class AnomalyScores(unittest.TestCase):
    def setUp(self):
        if not DATA.exists():
            self.skipTest(f"there is no {DATA}")
        node = Node(self.enterContext(tempfile.TemporaryDirectory()), "")
        node.pull_or_skip(SMALL_MODEL)
        self.enterContext(node)
        os.environ.update(node.environment)
        self.db = self.enterContext(node.duckdb())

    def test_nab(self):
        load_nab(self.db, DATA)
        self.assertGreaterEqual(nab_score(scan_nab(self.db, "ts", MODEL)), 70)

    def test_planted_spikes(self):
        for hours, apart in [(300, 23), (3000, 131)]:
            counts = plant_spikes(self.db, DATA, hours, apart, "y", MODEL)
            self.assertGreaterEqual(counts.found, 0.95 * counts.spikes)
            self.assertLess(counts.false_alerts, 0.001 * counts.others)


if __name__ == "__main__":
    main()
