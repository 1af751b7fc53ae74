"""Measures cumulative, grouping_sets and explain through DuckDB, on public and on planted data."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from node import Node, running_node

PARTS = ["totals", "hierarchy", "scale", "effects"]
METHODS = ["none", "bottom_up", "ols", "wls_struct", "wls_var", "mint_shrink"]
COLUMNS = "time_col => 'ts', value_col => 'y'"
# Each set's rows, and the arguments of its backtest.
TOTALS = {
    "ercot_zones": ("", "horizon => 24, windows => 24, stride => 360, context => 512"),
    "tourism_quarterly": ("", "horizon => 8, windows => 2"),
    "car_parts": ("QUALIFY count(*) OVER (PARTITION BY id) = 51", "horizon => 12"),
    "grocery_orders": ("", "horizon => 28, windows => 3, freq => '1 day', duplicates => 'sum'"),
}


class Benchmark:
    def __init__(self, node: Node, data: Path, model: str) -> None:
        self._node = node
        self._data = data
        self._model = f"model => '{model}'"

    def _query(self, sql: str) -> Any:
        return json.loads(self._node.command("sql", "-json", "-c", sql))

    def _view(self, name: str, condition: str = "") -> str:
        return f"CREATE VIEW input AS FROM '{self._data / name}.csv.gz' {condition};"

    def totals(self) -> None:
        print("The share of actual totals within the 80% band, and up to the 0.95 quantile:")
        for name, (condition, arguments) in TOTALS.items():
            (row,) = self._query(f"""{self._view(name, condition)}
              SELECT count(*) FILTER (is_last) AS totals,
                avg(within) FILTER (is_last) AS band, avg(within) AS all_bands,
                avg(held) FILTER (is_last) AS high, avg(held) AS all_highs
              FROM (SELECT step = max(step) OVER () AS is_last,
                      (actual <= quantiles[1])::INT AS held,
                      (actual BETWEEN lower AND upper)::INT AS within
                    FROM ainode.backtest('input', {COLUMNS}, id_cols => ['id'], {self._model},
                      cumulative => true, quantiles => [0.95], {arguments})
                    WHERE actual IS NOT NULL)""")
            print(
                f"  {name}: {row['band']:.1%} and {row['high']:.1%} of {row['totals']} over the "
                f"whole horizon; {row['all_bands']:.1%} and {row['all_highs']:.1%} at all steps"
            )

    def hierarchy(self) -> None:
        print("Mean MASE of tourism_quarterly's 425 series, and of the 304 at its bottom:")
        for end in ["2013-10-01", "2015-10-01", "2017-10-01"]:
            print(f"  the 8 quarters up to {end}")
            for method in METHODS:
                (row,) = self._query(f"""{self._view("tourism_quarterly")}
                  SELECT avg(mase) AS mase, avg(rmsse) AS rmsse, avg(coverage) AS coverage,
                    avg(mase) FILTER (region IS NOT NULL AND purpose IS NOT NULL) AS bottom
                  FROM ainode.evaluate('input', {COLUMNS}, {self._model}, horizon => 8,
                    id_cols => ['state', 'region', 'purpose'], as_of => '{end}',
                    grouping_sets => ['', 'state', 'purpose', 'state, purpose', 'state, region'],
                    reconcile => '{method}')""")
                print(
                    f"    {method:<12}{row['mase']:.4f}  {row['bottom']:.4f}  "
                    f"(rmsse {row['rmsse']:.4f}, coverage {row['coverage']:.1%})"
                )

    def _cost(self, sql: str) -> tuple[float, int]:
        """The seconds and the peak bytes of DuckDB's process, where a hierarchy is reconciled."""
        start = time.perf_counter()
        command = [str(self._node.program), "sql", "-c", sql]
        process = subprocess.Popen(command, env=self._node.environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise RuntimeError("the query failed")
        return time.perf_counter() - start, usage.ru_maxrss * 1024

    def scale(self) -> None:
        print("100,000 series of 104 points under 50 x 50 x 40 keys and 6,641 totals, 28 ahead:")
        # This model is quick, and its forecasts do not add up by themselves.
        query = f"""CREATE TABLE input AS SELECT a, b, c, ts,
            floor((1 + a % 7) * (1 + b % 5) * pow(hash(a, b, c, ts) % 1000 / 1000, 1 + c % 9)) AS y
          FROM range(50) x(a), range(50) y(b), range(40) z(c), range(104) t(ts);
          SELECT sum(mean) FROM ainode.forecast('input', {COLUMNS}, id_cols => ['a', 'b', 'c'],
            horizon => 28, model => 'croston'"""
        plain_seconds, plain_bytes = self._cost(query + ")")
        print(f"  without totals: {plain_seconds:.1f} s, {plain_bytes / 2**30:.2f} GiB")
        sets = ["", "a", "b", "c", "a, b", "a, c", "b, c"]
        for method in METHODS:
            seconds, size = self._cost(
                f"{query}, grouping_sets => {sets}, reconcile => '{method}')"
            )
            print(
                f"  {method} adds {seconds - plain_seconds:.1f} s and "
                f"{(size - plain_bytes) / 2**30:.2f} GiB"
            )

    def effects(self) -> None:
        print("A promotion that adds 30 to daily sales of about 100, beside a column of noise:")
        for days in [90, 180, 365, 730]:
            (row,) = self._query(f"""CREATE TABLE input AS
              SELECT id, DATE '2023-01-01' + t::INT AS ts, hash(id, t, 2) % 1000 / 100 AS noise,
                (hash(id, t, 1) % 100 < 15)::INT AS promo,
                90 + 15 * sin(t * 2 * pi() / 7) + 30 * promo + hash(id, t, 3) % 2000 / 100
                  + if(t < {days}, 0, NULL) AS y
              FROM range(20) a(id), range({days} + 28) b(t);
              SELECT avg(found) AS found, min(found) AS least, max(found) AS most,
                avg(other_days) AS other_days, avg(noise) AS noise
              FROM (SELECT avg(effect) FILTER (covariate = 'promo' AND promo = 1) AS found,
                      avg(abs(effect)) FILTER (covariate = 'promo' AND promo = 0) AS other_days,
                      avg(abs(effect)) FILTER (covariate = 'noise') AS noise
                    FROM ainode.explain('input', {COLUMNS}, id_cols => ['id'], {self._model},
                      horizon => 28, future_covariate_cols => ['promo', 'noise'])
                    JOIN input USING (id, ts) GROUP BY id)""")
            print(
                f"  after {days} days: {row['found']:.1f} is found ({row['least']:.1f} to "
                f"{row['most']:.1f} in single series), and {row['other_days']:.2f} on other days; "
                f"the noise gets {row['noise']:.2f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ainode", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, default=os.environ["AINODE_SHARED"] + "/data")
    parser.add_argument("--model", default="chronos-2")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    with running_node(arguments.ainode, arguments.model) as node:
        for part in arguments.only:
            getattr(Benchmark(node, arguments.data, arguments.model), part)()


if __name__ == "__main__":
    main()
