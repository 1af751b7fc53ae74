"""Each kind of table comes back as that kind, with the types of its keys and times."""

import datetime
import decimal
import unittest
import zoneinfo

import dateutil.tz
import numpy
import pandas
import polars
import pyarrow

import ainode
from python_package import COLUMNS, SALES, use_a_node
from served_node import main

NAIVE = {"time_col": "t", "value_col": "y", "model": "naive", "horizon": 2}
DAYS = pandas.date_range("2025-01-01", periods=12)
CONVERSIONS = {
    "pandas": (lambda frame: frame, lambda result: result),
    "polars": (polars.from_pandas, lambda result: result.to_pandas()),
    "lazy": (lambda frame: polars.from_pandas(frame).lazy(), lambda r: r.collect().to_pandas()),
    "arrow": (pyarrow.Table.from_pandas, lambda result: result.to_pandas()),
}


def setUpModule():
    use_a_node()


def sales():
    return pandas.read_csv(SALES, parse_dates=["day"])


def two_series():
    """The series of the first key stays at 1, and the other at 2."""
    return {"t": [*range(5)] * 2, "y": [1.0] * 5 + [2.0] * 5}, [0] * 5 + [1] * 5


class EveryKindTest(unittest.TestCase):
    def test_each_function_gives_the_rows_of_sql(self):
        calls = {
            "forecast": {"horizon": 3, "quantiles": [0.1, 0.6]},
            "backtest": {"horizon": 3, "windows": 2},
            "evaluate": {"horizon": 3},
            "explain": {"horizon": 3, "future_covariate_cols": ["promo"], "model": "chronos-2"},
            "detect_anomalies": {"last_n": 3},
            "inspect": {},
        }
        db = self.enterContext(ainode.connect())
        db.register("sales", sales())
        for function, own in calls.items():
            arguments = COLUMNS | own
            named = ", ".join(f"{name} => {value!r}" for name, value in arguments.items())
            expected = db.sql(f"FROM ainode.{function}('sales', {named})").df()
            self.assertEqual(set(expected["status"]), {"ok"})
            for kind, (convert, back) in CONVERSIONS.items():
                with self.subTest(function=function, kind=kind):
                    source = convert(sales())
                    result = getattr(ainode, function)(source, **arguments)
                    self.assertIs(type(result), type(source))
                    self.assertEqual(list(back(result)), list(expected))
                    self.assertEqual(list(back(result)["store"]), list(expected["store"]))
                    numbers = list(expected.select_dtypes("float"))
                    numpy.testing.assert_array_equal(back(result)[numbers], expected[numbers])

    def test_days_follow_the_zone_of_the_times_over_a_clock_change(self):
        days = pandas.date_range("2025-03-10", "2025-03-29", tz="Europe/Berlin")
        frame = pandas.DataFrame({"t": days, "y": 1.0})
        for kind, (convert, back) in CONVERSIONS.items():
            with self.subTest(kind):
                times = back(ainode.forecast(convert(frame), **NAIVE))["ts"]
                self.assertEqual(
                    [time.isoformat() for time in times],
                    ["2025-03-30T00:00:00+01:00", "2025-03-31T00:00:00+02:00"],
                )

    def test_every_column_of_times_keeps_its_zone_and_unit(self):
        times = pandas.date_range("2025-01-01", periods=99, freq="h", tz="Asia/Tokyo", unit="ms")
        frame = pandas.DataFrame({"t": times, "y": [1, 2] * 49 + [900], "event_start": 7})
        columns = {"time_col": "t", "value_col": "y", "id_cols": "event_start"}
        for kind, (convert, back) in CONVERSIONS.items():
            with self.subTest(kind):
                source = convert(frame)
                tested = back(ainode.backtest(source, **columns, horizon=1))
                read = back(ainode.inspect(source, **columns))
                judged = back(ainode.detect_anomalies(source, **columns, last_n=1))
                for column in [tested["cutoff"], read["first_ts"], judged["event_start_result"]]:
                    self.assertEqual(column.dtype, times.dtype)
                self.assertEqual(judged["event_start_result"][0], times[-1])
                self.assertEqual(judged["event_start"][0], 7)

    def test_iso_text_is_read_as_times_and_other_text_is_refused(self):
        for kind, (convert, back) in CONVERSIONS.items():
            with self.subTest(kind):
                for spelling in ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S"]:
                    frame = pandas.DataFrame({"t": DAYS.strftime(spelling), "y": 1})
                    result = back(ainode.forecast(convert(frame), **NAIVE))
                    self.assertEqual(
                        pandas.Timestamp(result["ts"][0]), pandas.Timestamp("2025-01-13")
                    )
                for spelling in ["%d/%m/%Y", "%Y-%m-%d 00:00:00+02:00", "%Y-13-%d"]:
                    frame = pandas.DataFrame({"t": DAYS.strftime(spelling), "y": 1})
                    with self.assertRaisesRegex(ainode.Error, "'t' is text.*parse the column"):
                        ainode.forecast(convert(frame), **NAIVE)

    def test_names_are_text_and_other_columns_are_not_read(self):
        names = {"t": 'a "time"', "y": "^y$", "k": "it's *", "m": "model"}
        frame = pandas.DataFrame({"t": DAYS, "y": 1, "k": "x'); --", "m": 3, "unread": DAYS - DAYS})
        for kind, (convert, back) in CONVERSIONS.items():
            with self.subTest(kind):
                arguments = {"time_col": names["t"], "value_col": names["y"]}
                source = convert(frame.rename(columns=names))
                result = ainode.forecast(source, **NAIVE | arguments, id_cols=[names["k"], "model"])
                self.assertEqual(
                    back(result).iloc[0, :2].to_dict(), {"it's *": "x'); --", "model_key": 3}
                )

    def test_no_rows_give_no_rows(self):
        for kind, (convert, back) in CONVERSIONS.items():
            with self.subTest(kind):
                result = back(ainode.forecast(convert(sales()[:0]), **COLUMNS, horizon=1))
                self.assertEqual((len(result), list(result)[:2]), (0, ["store", "ts"]))


class PandasTest(unittest.TestCase):
    def test_keys(self):
        arrow = pandas.ArrowDtype
        for keys in [
            pandas.Series(["b", "a"], dtype=object),
            pandas.Series(["b", None], dtype="string"),
            pandas.Series([1, "1"], dtype=object),
            pandas.Series([(1, 2), (0, 5)]),
            pandas.Series([2**63 + 1, 2**63], dtype="uint64"),
            pandas.Series([3, None], dtype="Int16"),
            pandas.Series([True, False]),
            pandas.Series([0.1, numpy.nan], dtype="float32"),
            pandas.Series([decimal.Decimal("1.10"), decimal.Decimal("2.5")]),
            pandas.Series([datetime.date(2025, 1, 2), datetime.date(2025, 1, 1)]),
            pandas.Series(pandas.date_range("2025", periods=2, tz="Asia/Tokyo")),
            pandas.Series(pandas.period_range("2025", periods=2, freq="Q")),
            pandas.Series(pandas.to_timedelta([1, 2], "h")),
            pandas.Series(pandas.Categorical(["hi", "lo"], ["lo", "unused", "hi"], ordered=True)),
            pandas.Series(pandas.Categorical([7, None])),
            pandas.cut(pandas.Series([1, 9]), 2),
            pandas.Series(["b", "a"], dtype=arrow(pyarrow.string())),
        ]:
            with self.subTest(keys=list(keys), dtype=keys.dtype):
                columns, which = two_series()
                frame = pandas.DataFrame(columns).assign(k=keys.take(which).reset_index(drop=True))
                result = ainode.forecast(frame, **NAIVE | {"horizon": 1}, id_cols="k")
                got = result.sort_values("forecast")["k"].reset_index(drop=True)
                pandas.testing.assert_series_equal(got, keys, check_names=False)

    def test_totals_leave_integer_keys_exact_and_categories_as_they_are(self):
        columns, which = two_series()
        frame = pandas.DataFrame(columns).assign(
            k=numpy.add(which, 2**60), c=pandas.Categorical(["x"] * 10)
        )
        result = ainode.forecast(
            frame, **NAIVE | {"horizon": 1}, id_cols=["c", "k"], grouping_sets=[[], ["c"]]
        )
        self.assertEqual(result["k"].tolist(), [2**60, 2**60 + 1, pandas.NA, pandas.NA])
        self.assertEqual(result["c"].dtype, frame["c"].dtype)
        self.assertEqual(result["mean"].tolist(), [1, 2, 3, 3])

    def test_times(self):
        for times in [
            pandas.Series(pandas.date_range("2025", periods=9, unit="ns")),
            pandas.Series(pandas.date_range("2025", periods=9, unit="s")),
            pandas.Series(pandas.date_range("2025", periods=9, tz="UTC")),
            pandas.Series(pandas.date_range("2025", periods=9, tz="-03:30")),
            pandas.Series(
                pandas.date_range("2025-03-23", periods=9, tz=dateutil.tz.gettz("Europe/Paris"))
            ),
            pandas.Series(
                pandas.date_range("2025-03-02", periods=9, tz=zoneinfo.ZoneInfo("America/Chicago"))
            ),
            pandas.Series(pandas.period_range("2025", periods=9, freq="M")),
            pandas.Series(pandas.period_range("2025", periods=9, freq="W")),
            pandas.Series(pandas.date_range("2025", periods=9).date),
            pandas.Series(range(9), dtype="int16"),
            pandas.Series(range(9), dtype="Int64"),
            pandas.Series(pandas.date_range("2025", periods=9).date, dtype="date32[pyarrow]"),
            pandas.Series(pandas.date_range("2025-03-23", periods=9, tz="CET")).convert_dtypes(
                dtype_backend="pyarrow"
            ),
        ]:
            with self.subTest(first=times[0], dtype=times.dtype):
                result = ainode.forecast(pandas.DataFrame({"t": times[:7], "y": 1}), **NAIVE)
                expected = times[7:].reset_index(drop=True)
                pandas.testing.assert_series_equal(result["ts"], expected, check_names=False)

    def test_levels_of_the_index_are_columns_and_the_input_is_untouched(self):
        indexed = sales().set_index(["store", "day"]).sample(frac=1, random_state=1)
        before = indexed.copy()
        result = ainode.forecast(indexed, **COLUMNS, horizon=2)
        pandas.testing.assert_frame_equal(result, ainode.forecast(sales(), **COLUMNS, horizon=2))
        pandas.testing.assert_frame_equal(indexed, before)

    def test_unnamed_times_in_the_index_categorical_times_and_numbered_columns(self):
        expected = [pandas.Timestamp("2025-01-13"), pandas.Timestamp("2025-01-14")]
        for frame, time_col in [
            (pandas.DataFrame({7: 1}, index=DAYS), "index"),
            (pandas.DataFrame({0: pandas.Categorical(DAYS.strftime("%F")), 7: 1}), 0),
        ]:
            result = ainode.forecast(frame, **NAIVE | {"time_col": time_col, "value_col": 7})
            self.assertEqual(result["ts"].tolist(), expected)

    def test_text_in_utc_keeps_its_zone(self):
        result = ainode.forecast(pandas.DataFrame({"t": DAYS.strftime("%FT%TZ"), "y": 1}), **NAIVE)
        self.assertEqual(result["ts"][0].isoformat(), "2025-01-13T00:00:00+00:00")

    def test_a_late_fraction_among_objects_is_not_rounded(self):
        frame = pandas.DataFrame(
            {"t": range(50001), "y": pandas.Series([1] * 50000 + [1.5], dtype=object)}
        )
        frame.loc[49999, "y"] = 2.25
        self.assertEqual(ainode.forecast(frame, **NAIVE, as_of=49999)["forecast"][0], 2.25)

    def test_a_categorical_value_is_refused_but_a_covariate_is_categories(self):
        frame = sales().astype({"promo": "category"})
        arguments = COLUMNS | {"horizon": 2, "model": "chronos-2", "future_covariate_cols": "promo"}
        as_text = ainode.forecast(frame.astype({"promo": str}), **arguments)
        self.assertEqual(list(ainode.forecast(frame, **arguments)["mean"]), list(as_text["mean"]))
        with self.assertRaisesRegex(ainode.Error, "'promo' must be numeric.*convert it"):
            ainode.forecast(frame, **COLUMNS | {"value_col": "promo"}, horizon=1)

    def test_a_series_that_fails_keeps_its_key(self):
        frame = pandas.DataFrame({"k": [1] * 5 + [2], "t": [*range(5), 0], "y": 1})
        result = ainode.forecast(frame, **NAIVE, id_cols="k")
        self.assertEqual(result.iloc[-1][["k", "status"]].tolist(), [2, "too_short"])
        self.assertEqual(result["ts"].tolist(), [5, 6, pandas.NA])


class PolarsTest(unittest.TestCase):
    def test_keys(self):
        day = datetime.datetime(2025, 1, 1)
        for values, dtype in [
            (["b", None], polars.String),
            (["b", "a"], polars.Categorical),
            ([2**127, 1], polars.UInt128),
            (["hi", "lo"], polars.Enum(["lo", "unused", "hi"])),
            ([255, 0], polars.UInt8),
            ([2**100, 1], polars.Int128),
            ([decimal.Decimal("1.10"), None], polars.Decimal(9, 2)),
            ([day, None], polars.Datetime("ms", "Asia/Tokyo")),
            ([datetime.timedelta(1), None], polars.Duration("us")),
            ([datetime.time(8), None], polars.Time),
            ([b"\xff", b""], polars.Binary),
            ([[1], [1, 2]], polars.List(polars.Int32)),
        ]:
            with self.subTest(dtype):
                keys = polars.Series("k", values, dtype)
                columns, which = two_series()
                frame = polars.DataFrame(columns).with_columns(keys.gather(which))
                got = ainode.forecast(frame, **NAIVE | {"horizon": 1}, id_cols="k").sort(
                    "forecast"
                )["k"]
                self.assertEqual((got.dtype, got.to_list()), (keys.dtype, keys.to_list()))

    def test_times(self):
        for dtype in [polars.Date, polars.Datetime("ns"), polars.Datetime("ns", "UTC")]:
            with self.subTest(dtype):
                times = polars.Series(DAYS).cast(dtype)
                got = ainode.forecast(polars.DataFrame({"t": times[:10], "y": 1}), **NAIVE)["ts"]
                self.assertEqual((got.dtype, got.to_list()), (times.dtype, times[10:].to_list()))


class ArrowTest(unittest.TestCase):
    def test_keys(self):
        for keys in [
            pyarrow.array(["b", None], pyarrow.large_string()),
            pyarrow.array(["b", "a"], pyarrow.string_view()),
            pyarrow.array([1, 2], pyarrow.duration("s")),
            pyarrow.array([1, 2], pyarrow.timestamp("s", "+05:30")),
            pyarrow.DictionaryArray.from_arrays(
                pyarrow.array([2, 0], "int8"), ["lo", "unused", "hi"], ordered=True
            ),
        ]:
            with self.subTest(keys.type):
                columns, _ = two_series()
                repeated = pyarrow.chunked_array([keys[:1]] * 5 + [keys[1:]] * 5)
                result = ainode.forecast(
                    pyarrow.table(columns | {"k": repeated}), **NAIVE | {"horizon": 1}, id_cols="k"
                )
                pairs = dict(
                    zip(result["forecast"].to_pylist(), result["k"].to_pylist(), strict=True)
                )
                self.assertEqual([pairs[1], pairs[2]], keys.to_pylist())
                self.assertEqual(result["k"].type, keys.type)
        self.assertEqual(result["k"].chunk(0).dictionary, keys.dictionary)

    def test_times_in_a_dictionary_keep_their_zone(self):
        days = pyarrow.array(pandas.date_range("2025-03-10", "2025-03-29", tz="Europe/Berlin"))
        result = ainode.forecast(
            pyarrow.table({"t": days.dictionary_encode(), "y": [1] * 20}), **NAIVE
        )
        self.assertEqual(result["ts"][1].as_py().isoformat(), "2025-03-31T00:00:00+02:00")

    def test_a_reader_is_read_once(self):
        reader = pyarrow.Table.from_pandas(sales()).to_reader(100)
        self.assertEqual(ainode.forecast(reader, **COLUMNS, horizon=2).num_rows, 6)


if __name__ == "__main__":
    main()
