"""Times ainode.forecast beside chronos-forecasting's predict_df, from one pandas frame to another.

The series are stretches of M4 hourly. Both sides are warm, and run Chronos-2 in float32.
"""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy
import pandas

import ainode
from flags import add_rounds, parser_for, positive
from node import running_node
from package_peer import load_pipeline
from turns import ratio, take_turns
from workloads import describe_machine, read_series

MODEL = "chronos-2"
Side = Callable[[pandas.DataFrame], pandas.Series]


def make_frame(data: Path, count: int, points: int) -> pandas.DataFrame:
    """The data set has 414 series, so the later ones are earlier stretches of the same."""
    whole = read_series(data / "m4_hourly.csv.gz", count)
    times = pandas.date_range("2025-01-01", periods=points, freq="h")
    frames = []
    for number in range(count):
        lap, index = divmod(number, len(whole))
        values = whole[index][: len(whole[index]) - 50 * lap][-points:]
        columns = {"id": f"series {number:05}", "ts": times[: len(values)], "y": values}
        frames.append(pandas.DataFrame(columns))
    return pandas.concat(frames, ignore_index=True)


def make_sides(horizon: int, batch_sizes: list[int]) -> dict[str, Side]:
    def ours(frame: pandas.DataFrame) -> pandas.Series:
        result = ainode.forecast(
            frame, time_col="ts", value_col="y", id_cols="id", horizon=horizon, model=MODEL
        )
        return result["forecast"]

    def theirs(**options: int) -> Side:
        return lambda frame: load_pipeline(f"amazon/{MODEL}", "float32").predict_df(
            frame,
            id_column="id",
            timestamp_column="ts",
            target="y",
            prediction_length=horizon,
            quantile_levels=[0.1, 0.5, 0.9],
            **options,
        )["0.5"]

    tuned = {f"predict_df, batch_size={size}": theirs(batch_size=size) for size in batch_sizes}
    return {"ainode.forecast": ours, "predict_df": theirs(), **tuned}


def main() -> None:
    parser = parser_for("frames", __doc__)
    add_rounds(parser)
    parser.add_argument("--series", type=positive, default=1000)
    parser.add_argument("--points", type=positive, default=512)
    parser.add_argument("--horizon", type=positive, default=48)
    parser.add_argument(
        "--batch-sizes", type=positive, nargs="*", default=[16], help="to try beside the default"
    )
    options = parser.parse_args()
    frame = make_frame(options.data, options.series, options.points)
    sides = make_sides(options.horizon, options.batch_sizes)
    medians = {}

    def timed(name: str) -> float:
        start = time.perf_counter()
        medians[name] = sides[name](frame).to_numpy().reshape(options.series, -1)
        return time.perf_counter() - start

    with running_node(options.ainode, MODEL) as node:
        os.environ.update(node.environment)
        for side in sides.values():
            side(frame[frame["id"] == frame["id"][0]])
        seconds = take_turns([partial(timed, name) for name in sides], options.rounds)

    print(f"{options.series} series of {options.points} points, {options.horizon} ahead")
    print(f"On {describe_machine()}")
    for name, times in zip(sides, seconds, strict=True):
        print(
            f"{name:<28}{statistics.median(times):7.1f} s, "
            f"{ratio(times, seconds[0]):.2f} times ainode's time"
        )
    apart = numpy.abs(medians["ainode.forecast"] - medians["predict_df"]).max(axis=1)
    apart /= frame.groupby("id")["y"].std().to_numpy()
    print(f"For the median series, the forecasts differ by {numpy.median(apart):.0e} deviations")


if __name__ == "__main__":
    main()
