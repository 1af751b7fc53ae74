"""The end of each shown series as the node reads it: resampled, summed and filled."""

from ainode._call import add_source
from ainode._charts.shown import Row, Shown, plain_times
from ainode._database import sql_name
from ainode._errors import Error
from ainode._query import run_function
from ainode._signature import Arguments
from ainode._tables import table_of

# LatestTimes::kMost in the node: so many of the input's latest times say where summed series end.
LATEST_TIMES = 64


# The arguments that decide what a series' history looks like.
COLUMNS = ("time_col", "value_col", "value_cols", "raw", "counter")
TIMES = ("freq", "timezone", "duplicates", "align", "fill", "as_of", "holidays")


def load_history(shown: Shown, history: object, arguments: Arguments) -> Arguments:
    """Puts the rows of the shown series in the table `history`. Returns how to read them."""
    if "time_col" not in arguments or not arguments.keys() & {"value_col", "value_cols"}:
        raise Error(
            "plot cannot tell which call made this result; give it that call's time_col and "
            "value_col, and its freq and duplicates if it had them"
        )
    db, table = shown.db, table_of(history)
    keys = [key if key in table.names else key.removesuffix("_key") for key in shown.keys]
    arguments = {name: arguments[name] for name in COLUMNS + TIMES if name in arguments}
    arguments["id_cols"] = keys
    source = add_source(db, table, arguments)
    time = "h." + sql_name(arguments["time_col"])
    values = ", ".join(map(sql_name, arguments.get("value_cols") or [arguments["value_col"]]))
    db.execute(
        f"""CREATE TABLE history AS SELECT h.* FROM {source} h SEMI {_join(shown, keys)} UNION ALL (
              SELECT DISTINCT ON ({time}) h.* FROM {source} h ANTI {_join(shown, keys)}
              WHERE coalesce({values}) IS NOT NULL ORDER BY {time} DESC LIMIT {LATEST_TIMES})"""
    )
    return arguments


def read_points(shown: Shown, arguments: Arguments, steps: int) -> list[Row]:
    """The series number, time and value of the last `steps` of each history, in order."""
    db, keys = shown.db, arguments["id_cols"]
    # This is the cheapest call that returns the points themselves.
    cheapest = {"model": "naive", "context": 3, "level": 0.8, "last_n": steps}
    points = run_function(db, "detect_anomalies", "history", arguments | cheapest, False)
    same_target = "AND h.target = s.target" if "value_cols" in arguments else ""
    query = f"""SELECT s.number, {plain_times(db, "result", "ts")}, sum(actual)
                FROM result h {_join(shown, points.columns[: len(keys)])} {same_target}
                WHERE ts IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    rows = list(db.execute(query).fetchall())
    if not rows:
        raise Error("the history has none of the result's series; give the table that was forecast")
    return rows


def _join(shown: Shown, keys: list[str]) -> str:
    """Joins the rows `h`, whose keys have these names, to each series or total they are part of."""
    sql = "JOIN shown s ON true"
    for at, key in enumerate(keys):
        totals = [number for number, series in enumerate(shown.series) if series.is_summed[at]]
        is_same = f"h.{sql_name(key)}::TEXT IS NOT DISTINCT FROM s.k{at}"
        sql += f" AND ({is_same} OR s.number IN {totals})" if totals else f" AND {is_same}"
    return sql
