"""Compares default results with those of raw => true: totals, accuracy and throughput."""

import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from flags import add_rounds, parser_for
from node import running_node
from turns import ratio, take_turns
from workloads import describe_machine

MODELS = ["chronos-2", "chronos-bolt-tiny", "timesfm-2.5"]
# The guard of the mean was tuned on orders up to 15 April, 30 June, 15 August and 15 October.
LAST_DAYS = ["2017-03-15", "2017-05-25", "2017-07-28", "2017-09-15", "2017-11-15", "2017-12-20"]
CONTEXTS = [7, 14, 28, 56, 90, 365]
CLOCK_CHANGES = ["2020-03-08", "2020-11-01", "2021-03-14", "2021-11-07"]
COLUMNS = "time_col => 'ts', value_col => 'y', id_cols => ['id']"


@dataclass(frozen=True)
class HoldOut:
    data: str
    horizon: int
    season: int
    windows: int = 1


USUAL = [
    HoldOut("m4_hourly", 48, 24),
    HoldOut("m4_weekly", 13, 1),
    HoldOut("tourism_monthly", 24, 12),
    HoldOut("tourism_quarterly", 8, 4),
    HoldOut("car_parts", 12, 12),
    HoldOut("ercot_zones", 24, 24, windows=6),
    HoldOut("electricity_prices", 24, 24, windows=6),
    HoldOut("us_births", 28, 7, windows=13),
    HoldOut("bike_daily", 28, 7, windows=6),
]
LONG = [
    HoldOut("m4_hourly", 240, 24),
    HoldOut("m4_weekly", 78, 1),
    HoldOut("ercot_zones", 720, 24, windows=4),
    HoldOut("electricity_prices", 720, 24, windows=4),
    HoldOut("us_births", 365, 7, windows=3),
]


class Database:
    def __init__(self, extension: str, data: Path, model: str) -> None:
        self._db = duckdb.connect(config={"allow_unsigned_extensions": True})
        self._db.load_extension(extension)
        self._db.execute("SET TimeZone = 'UTC'")
        self._data = data
        self._model = model

    def load(self, name: str) -> None:
        self._db.execute(
            "CREATE OR REPLACE TABLE series AS SELECT id, ts, y FROM read_csv(?)",
            [str(self._data / f"{name}.csv.gz")],
        )

    def execute(self, statement: str) -> None:
        self._db.execute(statement)

    def row(self, select: str, function: str, arguments: str) -> list[float]:
        call = f"ainode.{function}('series', {COLUMNS}, model => '{self._model}', {arguments})"
        return list(self._db.execute(f"SELECT {select} FROM {call}").fetchall()[0])


def print_totals(db: Database, contexts: list[int]) -> None:
    print("sum(mean) / sum(actual) of 28 days of grocery orders, by days of history")
    print(f"{'last day':<12}", *(f"{context:>5}" for context in contexts))
    db.load("grocery_orders")
    for day in LAST_DAYS:
        days = f"freq => '1 day', duplicates => 'sum', as_of => DATE '{day}', horizon => 28"
        ratios = [
            db.row("sum(mean) / sum(actual)", "backtest", f"{days}, context => {context}")[0]
            for context in contexts
        ]
        print(f"{day:<12}", *(f"{ratio:5.2f}" for ratio in ratios), flush=True)


def print_accuracy(db: Database, hold_outs: list[HoldOut]) -> None:
    print(f"{'against raw':<20}{'horizon':>8}{'MASE':>9}{'WQL':>9}{'RMSSE':>9}  80% interval holds")
    scores = "avg(mase), sum(sum_quantile_loss) / sum(sum_abs_actual), avg(rmsse), avg(coverage)"
    for held in hold_outs:
        db.load(held.data)
        arguments = (
            f"horizon => {held.horizon}, windows => {held.windows}, "
            f"""options => '{{"season": {held.season}}}'"""
        )
        *ours, coverage = db.row(scores, "evaluate", arguments)
        *raw, raw_coverage = db.row(scores, "evaluate", f"{arguments}, raw => true")
        changes = "".join(f"{one / other - 1:>+9.2%}" for one, other in zip(ours, raw, strict=True))
        print(
            f"{held.data:<20}{held.horizon:>8}{changes}  {raw_coverage:.0%} -> {coverage:.0%}",
            flush=True,
        )


def print_clock_changes(db: Database) -> None:
    print("WAPE on ercot_zones on the two days after a clock change: zoned, local, zoned and raw")
    db.load("ercot_zones")
    local = "timezone('America/Chicago', ts::TIMESTAMPTZ)"
    db.execute(f"CREATE OR REPLACE TABLE load AS SELECT *, {local} AS local_time FROM series")
    zoned = "timezone => 'America/Chicago'"
    for day in CLOCK_CHANGES:
        errors = []
        for times, arguments in [
            ("ts::TIMESTAMPTZ", zoned),
            ("local_time", "duplicates => 'avg'"),
            ("ts::TIMESTAMPTZ", f"{zoned}, raw => true"),
        ]:
            db.execute(
                f"CREATE OR REPLACE TABLE series AS SELECT id, {times} AS ts, y FROM load "
                f"WHERE local_time < DATE '{day}' + 3"
            )
            windows = f"horizon => 24, windows => 2, {arguments}"
            errors += db.row("sum(sum_abs_error) / sum(sum_abs_actual)", "evaluate", windows)
        ratios = (
            f"{errors[0] / errors[1] - 1:+.1%} against local, raw {errors[2] / errors[1] - 1:+.1%}"
        )
        print(f"{day:<12}", *(f"{error:.4f}" for error in errors), ratios, flush=True)


def print_holidays(db: Database) -> None:
    for held in USUAL:
        if held.data not in ("us_births", "bike_daily"):
            continue
        db.load(held.data)
        windows = f"horizon => {held.horizon}, windows => {held.windows}"
        for arguments in [windows, f"{windows}, context => 1120"]:
            (without,) = db.row("mae", "evaluate", arguments)
            (ours,) = db.row("mae", "evaluate", f"{arguments}, holidays => 'US'")
            change = f"{without:.1f} -> {ours:.1f}, {ours / without - 1:+.1%}"
            print(f"MAE with holidays on {held.data} ({arguments}): {change}", flush=True)


def print_throughput(db: Database, rounds: int) -> None:
    def seconds(held: HoldOut, raw: bool) -> float:
        start = time.perf_counter()
        db.row("count(*)", "forecast", f"horizon => {held.horizon}, raw => {raw}")
        return time.perf_counter() - start

    for held in USUAL:
        if held.data not in ("m4_hourly", "car_parts"):
            continue
        db.load(held.data)
        ours, raw = take_turns([partial(seconds, held, raw) for raw in (False, True)], rounds)
        print(f"throughput on {held.data}: {ratio(raw, ours):.1%} of raw's", flush=True)


def main() -> None:
    parts = ["totals", "accuracy", "long", "calendars", "speed"]
    parser = parser_for("corrections", __doc__)
    parser.add_argument("--model", action="append", help=f"default: {', '.join(MODELS)}")
    parser.add_argument("--only", choices=parts, action="append", help="default: all")
    parser.add_argument("--context", type=int, action="append", help="days of history, for totals")
    add_rounds(parser)
    arguments = parser.parse_args()
    wanted = arguments.only or parts

    print(f"On {describe_machine()}")
    for model in arguments.model or MODELS:
        print(f"\n{model}")
        with running_node(arguments.ainode, model) as node:
            os.environ.update(node.environment)
            db = Database(node.command("extension-path").strip(), arguments.data, model)
            if "totals" in wanted:
                print_totals(db, arguments.context or CONTEXTS)
            if "accuracy" in wanted:
                print_accuracy(db, USUAL)
            if "long" in wanted:
                print_accuracy(db, LONG)
            if "calendars" in wanted:
                print_clock_changes(db)
                print_holidays(db)
            if "speed" in wanted:
                print_throughput(db, arguments.rounds)


if __name__ == "__main__":
    main()
