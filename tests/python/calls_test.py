"""The package's arguments, errors, progress and connections."""

import contextlib
import datetime
import decimal
import inspect
import io
import itertools
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import threading
import typing
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import polars
import pyarrow

import ainode
from python_package import COLUMNS, SALES, use_a_node
from served_node import ROOT, SMALL_MODEL, main, wait_until

TABLE = (ROOT / "ainode/common/interface/table.h").read_text()
sales = pandas.read_csv(SALES, parse_dates=["day"])


def setUpModule():
    use_a_node()


def many_stores(copies):
    return pandas.concat(sales.assign(store=sales["store"] + str(i)) for i in range(copies))


class InterfaceTest(unittest.TestCase):
    def test_each_function_has_the_arguments_and_choices_of_the_interface(self):
        arguments = re.findall(r'X\((\w+), \w+, (\w+), (k[\w |]+), "([^"]*)"', TABLE)
        functions = re.findall(r"^  X\((\w+), (k[A-Z][\w |]+),", TABLE, flags=re.M)
        self.assertEqual((len(arguments) > 30, len(functions) > 6), (True, True))
        for name, topics in functions:
            function = getattr(ainode, name)
            has = {"kAlways", *topics.split(" | ")}
            taken = [each for each in arguments if has >= {*each[2].split(" | ")}]
            _, *parameters = inspect.signature(function).parameters.values()
            hints = {each.name: each.annotation for each in parameters if each.name != "progress"}
            self.assertEqual(set(hints), {each[0] for each in taken}, name)
            for argument, kind, _, choices in taken:
                self.assertIn(f"\n    {argument}: ", function.__doc__)
                if kind == "Word":
                    self.assertEqual("|".join(typing.get_args(hints[argument])), choices)

    def test_importing_it_loads_no_library_of_frames_or_models(self):
        heavy = {"pandas", "polars", "torch", "matplotlib"}
        code = f"import ainode, sys; print({heavy} & set(sys.modules))"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", code]), b"set()\n")

    def test_python_values_mean_what_their_text_means_in_sql(self):
        for spelled, natural in [
            (
                {"horizon": 2},
                {"horizon": numpy.int64(2), "id_cols": pandas.Index(["store"]), "level": None},
            ),
            ({"until": "2025-07-08"}, {"until": datetime.date(2025, 7, 8), "id_cols": "store"}),
            (
                {"horizon": 2, "as_of": "2025-06-01"},
                {"horizon": 2, "as_of": pandas.Timestamp("2025-06-01")},
            ),
            ({"horizon": 2, "freq": "1 day"}, {"horizon": 2, "freq": datetime.timedelta(1)}),
            ({"horizon": 2, "freq": "1 day"}, {"horizon": 2, "freq": pandas.offsets.Day()}),
            (
                {"horizon": 2, "freq": "1 month", "duplicates": "sum"},
                {"horizon": 2, "freq": "MS", "duplicates": "sum"},
            ),
            (
                {"horizon": 2, "freq": "2 weeks", "duplicates": "sum"},
                {"horizon": 2, "freq": 2 * pandas.offsets.Week(weekday=6), "duplicates": "sum"},
            ),
            (
                {"horizon": 2, "as_of": "2025-05-31"},
                {"horizon": 2, "as_of": pandas.Period("2025-05")},
            ),
            ({"horizon": 2, "model": "naive,ets"}, {"horizon": 2, "model": ("naive", "ets")}),
            (
                {"horizon": 2, "quantiles": [0.1, 0.9]},
                {"horizon": 2, "quantiles": numpy.array([0.1, 0.9])},
            ),
            (
                {"horizon": 2, "model": "ets", "options": '{"season": 3}'},
                {"horizon": 2, "model": "ets", "options": {"season": numpy.int8(3)}},
            ),
            ({"horizon": 2, "grouping_sets": [""]}, {"horizon": 2, "grouping_sets": [()]}),
        ]:
            with self.subTest(natural):
                expected = ainode.forecast(sales, **COLUMNS | spelled)
                self.assertEqual(set(expected["status"]), {"ok"})
                pandas.testing.assert_frame_equal(
                    ainode.forecast(sales, **COLUMNS | natural), expected
                )

    def test_values_come_back_in_their_own_library(self):
        values = [1, 2, None, 4, 5]
        expected = ainode.forecast_values(values, horizon=2)["forecast"].tolist()
        for given, kind in [
            (numpy.array(values, float), pandas.DataFrame),
            (pandas.Series(values, dtype="Int64"), pandas.DataFrame),
            (polars.Series(values), polars.DataFrame),
            (pyarrow.array(values), pyarrow.Table),
        ]:
            result = ainode.forecast_values(given, horizon=2)
            self.assertIsInstance(result, kind)
            self.assertEqual(numpy.array(result["forecast"]).tolist(), expected)

    def test_listings(self):
        ainode.forecast(sales, **COLUMNS, horizon=1)
        self.assertIn("chronos-2", ainode.models().iloc[:, 0].tolist())
        self.assertIn(SMALL_MODEL, ainode.pools()["model"].tolist())
        self.assertIn("state", ainode.jobs())


class ErrorTest(unittest.TestCase):
    def test_each_mistake_is_named(self):
        for change, kind, message in [
            (
                {"horizn": 1},
                TypeError,
                "forecast has no argument 'horizn'; the nearest is 'horizon'",
            ),
            (
                {"value_col": "unit"},
                ainode.Error,
                "the source has no column 'unit'; the nearest is 'units'",
            ),
            (
                {"id_cols": "Store"},
                ainode.Error,
                "the source has no column 'Store'; the nearest is 'store'",
            ),
            (
                {"value_col": ["units"]},
                ainode.Error,
                "value_col must be a column's name.*value_cols",
            ),
            ({"time_col": None}, ainode.Error, "time_col is required"),
            ({"time_col": sales["day"]}, ainode.Error, "time_col must be .* Series$"),
            ({"prediction_length": 1}, TypeError, ".*'prediction_length'; it takes .*horizon"),
            ({"value_col": None}, ainode.Error, "value_col is required"),
            ({"horizon": 0}, ainode.Error, "horizon must be at least 1"),
            ({"fill": "zeros"}, ainode.Error, "fill must be one of .*'zero'"),
            ({"model": "chronos2"}, ainode.Error, ".*'chronos2'.*chronos-2"),
            ({"as_of": "2025-01-06", "on_error": "fail"}, ainode.Error, r".*store = \w+"),
        ]:
            with self.subTest(change), self.assertRaisesRegex(kind, f"^{message}"):
                ainode.forecast(sales, **COLUMNS | {"horizon": 1} | change)

    def test_it_warns_only_if_most_series_fail(self):
        with self.assertWarnsRegex(UserWarning, "1 of 1 series.*id_cols") as warned:
            ainode.forecast(sales, time_col="day", value_col="units", horizon=1)
        self.assertEqual(warned.filename, __file__)
        with warnings.catch_warnings(action="error"):
            result = ainode.forecast(sales[:190], **COLUMNS, horizon=1)
        self.assertEqual(sorted(result["status"]), ["ok", "too_short"])

    def test_what_is_no_table_gets_a_remedy(self):
        for source in [sales["units"], "sales.csv", [1, 2, 3]]:
            with self.assertRaisesRegex(TypeError, "forecast_values.*connect"):
                ainode.forecast(source, **COLUMNS, horizon=1)
        for values in [pandas.DataFrame(numpy.ones((9, 4))), {1: 5, 2: 5, 3: 5}, "12345"]:
            with self.assertRaisesRegex(TypeError, "ainode.forecast"):
                ainode.forecast_values(values, horizon=1)
        with self.assertRaisesRegex(ainode.Error, "several columns named 'units'"):
            ainode.forecast(pandas.concat([sales, sales["units"]], axis=1), **COLUMNS, horizon=1)


class LongWorkTest(unittest.TestCase):
    def interrupt_when(self, condition, **arguments):
        """Presses Ctrl-C during a call that would take minutes."""

        def press():
            try:
                wait_until(condition)
            finally:
                os.kill(os.getpid(), signal.SIGINT)

        stores = many_stores(1000)
        threading.Thread(target=press).start()
        with self.assertRaises(KeyboardInterrupt):
            ainode.forecast(stores, **COLUMNS, horizon=300, **arguments)

    def test_it_shows_progress_until_ctrl_c_cancels_the_job(self):
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            self.interrupt_when(
                lambda: re.search(r"forecasting: .* [1-9]\d*/3000 ", shown.getvalue()),
                progress=True,
            )
        self.assertRegex(shown.getvalue(), r"forecasting: .* [1-9]\d*/3000 ")
        wait_until(lambda: "running" not in set(ainode.jobs()["state"]), seconds=30)
        self.assertEqual(len(ainode.forecast(sales, **COLUMNS, horizon=2)), 6)

    def test_ctrl_c_while_a_frame_is_read_is_no_other_error(self):
        class Pressing(decimal.Decimal):
            def as_tuple(self):
                if next(count) == 0:
                    os.kill(os.getpid(), signal.SIGINT)
                return super().as_tuple()

        count = itertools.count()
        frame = pandas.DataFrame({"t": range(9999), "y": [Pressing(1)] * 9999})
        with self.assertRaises(KeyboardInterrupt):
            ainode.forecast(frame, time_col="t", value_col="y", horizon=1)

    def test_a_terminal_gets_a_bar_even_if_it_gives_no_size(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        os.set_blocking(screen, False)
        shown = bytearray()

        def has_bar():
            with contextlib.suppress(BlockingIOError):
                shown.extend(os.read(screen, 4096))
            return b"/3000 " in shown

        with open(terminal, "w") as stream, contextlib.redirect_stderr(stream):
            self.interrupt_when(has_bar)
        self.assertIn(b"forecasting", shown)

    def test_a_log_gets_no_bar(self):
        def has_run_a_while():
            jobs = ainode.jobs()
            return (jobs[jobs["state"] == "running"]["run_seconds"] > 2).any()

        with contextlib.redirect_stderr(io.StringIO()) as shown:
            self.interrupt_when(has_run_a_while)
        wait_until(lambda: "running" not in set(ainode.jobs()["state"]))
        self.assertEqual(ainode.jobs()["state"].iloc[-1], "cancelled")
        self.assertEqual(shown.getvalue(), "")

    def test_threads_get_their_own_answers(self):
        def last_of(value):
            frame = pandas.DataFrame({"t": range(9), "y": value})
            return ainode.forecast(frame, time_col="t", value_col="y", horizon=1, model="naive")[
                "forecast"
            ][0]

        with ThreadPoolExecutor(4) as threads:
            self.assertEqual(list(threads.map(last_of, range(12))), [*range(12)])


class ConnectTest(unittest.TestCase):
    COUNT = """SELECT count(*) FROM ainode.forecast('sales', time_col => 'day',
                 value_col => 'units', id_cols => ['store'], horizon => 2)"""

    def test_it_reads_a_frame_by_its_variable(self):
        with ainode.connect() as db:
            self.assertEqual(db.sql(self.COUNT).fetchall(), [(6,)])

    def test_a_file_opens_twice_and_read_only(self):
        path = self.enterContext(tempfile.TemporaryDirectory()) + "/shop.duckdb"
        with ainode.connect(path) as first, ainode.connect(path) as second:
            first.execute(f"CREATE TABLE sales AS FROM '{SALES}' WHERE store = 'north'")
            self.assertEqual(second.sql(self.COUNT).fetchall(), [(2,)])
        with ainode.connect(path, read_only=True, config={"threads": 1}) as db:
            self.assertEqual(db.sql(self.COUNT).fetchall(), [(2,)])


if __name__ == "__main__":
    main()
