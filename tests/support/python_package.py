"""Gives the tests of the Python package a node, which the package starts on demand."""

import os
import tempfile
import unittest

from served_node import ROOT, SMALL_MODEL, Node

SALES = ROOT / "examples/sales.csv"
COLUMNS = {"time_col": "day", "value_col": "units", "id_cols": ["store"]}


def use_a_node():
    """Call it from setUpModule."""
    node = Node(unittest.enterModuleContext(tempfile.TemporaryDirectory()), "")
    unittest.addModuleCleanup(node.run, "stop")
    node.pull_or_skip(SMALL_MODEL)
    os.environ.update(node.environment)
    return node
