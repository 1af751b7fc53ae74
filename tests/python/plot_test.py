"""What ainode.plot draws, read back from the figure."""

import io
import unittest

import matplotlib
import pandas
import polars
import pyarrow

import ainode
from python_package import COLUMNS, SALES, use_a_node
from served_node import ROOT, main

sales = pandas.read_csv(SALES, parse_dates=["day"])
north = sales[sales["store"] == "north"].dropna()


def setUpModule():
    matplotlib.use("agg")
    matplotlib.rcParams["figure.max_open_warning"] = 0
    use_a_node()


def drawn(axes, label):
    return [list(line.get_ydata()) for line in axes.lines if line.get_label() == label]


def titles(figure):
    figure.savefig(io.BytesIO(), format="png")
    return [axes.get_title("left") for axes in figure.axes]


class PlotTest(unittest.TestCase):
    def test_a_forecast_follows_its_history_in_every_kind_of_table(self):
        for source in [sales, polars.read_csv(SALES), pyarrow.table(sales)]:
            result = ainode.forecast(source, **COLUMNS, horizon=7)
            figure = ainode.plot(result, source)
            self.assertEqual(
                titles(figure), [f"store = {name}" for name in ["north", "online", "south"]]
            )
            first = figure.axes[0]
            self.assertEqual(drawn(first, "actual"), [list(north["units"][-60:])])
            self.assertEqual(drawn(first, "forecast"), [list(result["forecast"].to_numpy()[:7])])
            self.assertEqual((len(first.collections), first.get_ylabel()), (1, "units"))

    def test_a_filtered_result_keeps_its_own_history_after_other_calls(self):
        both = sales.assign(twice=2 * sales["units"])
        for source in [both, polars.from_pandas(both), pyarrow.table(both)]:
            result = ainode.forecast(source, **COLUMNS, horizon=2)
            ainode.forecast(source, **COLUMNS | {"value_col": "twice"}, horizon=2)
            ainode.forecast(source, **COLUMNS, horizon=2, freq="1 week", duplicates="sum")
            figure = ainode.plot(result[:2], source)
            self.assertEqual(titles(figure), ["store = north"])
            self.assertEqual(drawn(figure.axes[0], "actual"), [list(north["units"][-60:])])

    def test_a_reshaped_or_saved_result(self):
        source = sales.rename(columns={"store": "number"})
        call = COLUMNS | {"id_cols": "number", "horizon": 2}
        result = ainode.forecast(source, **call)
        saved = pandas.read_csv(io.StringIO(result.to_csv()))
        for figure in [
            ainode.plot(result.set_index(["number", "ts"]), source),
            ainode.plot(result[["ts", "number", "forecast"]].reset_index(), source),
            ainode.plot(saved, source, **call),
            ainode.plot(saved, source, time_col="day", value_col="units"),
        ]:
            self.assertEqual(titles(figure)[1:], ["number = online", "number = south"])
            self.assertEqual(drawn(figure.axes[0], "actual"), [list(north["units"][-60:])])
        with self.assertRaisesRegex(ainode.Error, "cannot tell which call"):
            ainode.plot(saved, source)
        with self.assertRaisesRegex(ainode.Error, "several forecasts for one time"):
            ainode.plot(saved[["ts", "number", "step", "forecast"]])
        with self.assertRaisesRegex(ainode.Error, "none of the result's series"):
            ainode.plot(result, source.assign(number=source["number"].str.upper()))

    def test_the_history_lies_around_the_result_however_far_it_goes_on(self):
        frame = pandas.DataFrame(
            {"t": pandas.period_range("2020", periods=900, freq="D"), "y": range(900)}
        )
        call = {"time_col": "t", "value_col": "y", "horizon": 3, "model": "naive"}
        for result, first, end in [
            (ainode.forecast(frame[:100], **call), 40, 103),
            (ainode.backtest(frame, **call, windows=4, stride=200), 237, 900),
        ]:
            self.assertEqual(
                drawn(ainode.plot(result, frame).axes[0], "actual"), [[*range(first, end)]]
            )

    def test_summed_events_are_drawn_as_sums_up_to_the_end_of_the_input(self):
        times = pandas.date_range("2025-01-01", periods=40, freq="12h", tz="Asia/Tokyo")
        orders = pandas.DataFrame(
            {"item": ["$a^$"] * 40 + ["z"] * 40, "at": [*times, *times], "n": 1}
        )
        orders = orders.drop(range(36, 40))
        result = ainode.forecast(
            orders,
            time_col="at",
            value_col="n",
            id_cols="item",
            horizon=2,
            freq="1 day",
            duplicates="sum",
        )
        figure = ainode.plot(result, orders, max_series=1)
        self.assertEqual(titles(figure), ["item = $a^$"])
        self.assertEqual(figure.get_supxlabel(), "1 of 2 series")
        self.assertEqual(drawn(figure.axes[0], "actual"), [[2] * 18 + [0, 0]])

    def test_totals_come_first_and_targets_have_their_own_history(self):
        total = ainode.plot(ainode.forecast(sales, **COLUMNS, horizon=2, grouping_sets=[[]]), sales)
        self.assertEqual(titles(total)[:2], ["every store", "store = north"])
        self.assertEqual(
            drawn(total.axes[0], "actual")[0][-1],
            sales[sales["day"] == "2025-07-06"]["units"].sum(),
        )
        both = ainode.plot(
            ainode.forecast(north, time_col="day", value_cols=["units", "promo"], horizon=2), north
        )
        self.assertEqual(titles(both), ["units", "promo"])
        self.assertEqual(drawn(both.axes[1], "actual"), [list(north["promo"][-60:])])

    def test_a_backtest_has_a_line_for_each_window(self):
        result = ainode.backtest(sales, **COLUMNS, horizon=3, windows=4)
        for history, count in [(None, 12), (sales, 72)]:
            axes = ainode.plot(result, history).axes[0]
            self.assertEqual([len(line) for line in drawn(axes, "forecast")], [3] * 4)
            self.assertEqual(drawn(axes, "actual"), [list(north["units"][-count:])])

    def test_anomalies_are_marked(self):
        metrics = pandas.read_csv(ROOT / "examples/metrics.csv").query("metric == 'latency_ms'")
        result = ainode.detect_anomalies(
            metrics, time_col="ts", value_col="value", last_n=200, direction="up"
        )
        expected = [[value] for value in result[result["is_anomaly"]]["actual"]]
        self.assertTrue(expected)
        self.assertEqual(drawn(ainode.plot(result, metrics).axes[0], "anomaly"), expected)

    def test_effects_scores_and_plain_values(self):
        effects = ainode.explain(
            sales, **COLUMNS, horizon=7, model="chronos-2", future_covariate_cols="promo"
        )
        self.assertEqual(
            drawn(ainode.plot(effects, sales).axes[0], "baseline"), [list(effects["baseline"][:7])]
        )
        scores = ainode.evaluate(sales, **COLUMNS, horizon=7)
        bars = [bar.get_width() for bar in ainode.plot(scores).axes[0].patches]
        self.assertEqual(bars, sorted(scores["mase"], reverse=True))
        axes = ainode.plot(ainode.forecast_values([1, 2, 3], horizon=2), [1, 2, 3]).axes[0]
        self.assertEqual([list(line.get_xdata()) for line in axes.lines], [[-2, -1, 0], [1, 2]])

    def test_what_cannot_be_drawn_says_why(self):
        with self.assertRaisesRegex(ainode.Error, "takes a result"):
            ainode.plot(sales, ainode.forecast(sales, **COLUMNS, horizon=1))
        with self.assertRaisesRegex(ainode.Error, "nothing to draw: .*values"):
            ainode.plot(ainode.forecast(sales[:1], **COLUMNS, horizon=1), sales)


if __name__ == "__main__":
    main()
