"""The function `plot`. It imports matplotlib only when it is called."""

import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Unpack

from ainode import _arguments
from ainode._charts.data import read_charts, read_scores
from ainode._charts.shown import Shown
from ainode._database import scratch_database
from ainode._signature import declared, for_sql
from ainode._tables import table_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CHARTS, MOST_SCORES = 6, 30


@declared
def plot(
    result: Any,
    history: Any = None,
    *,
    max_series: int | None = None,
    **arguments: Unpack[_arguments.AnyOnTables],
) -> "Figure":
    """Draws the first `max_series` series of a result, 6 by default, and returns the figure.

        ainode.plot(result, sales).savefig("sales.png")

    It takes the result of any function but `inspect`. To choose the series, filter the result. For
    `evaluate`, it compares the 30 worst series with the baseline.

    `history` is the input of the call, whose end is then drawn as ainode read it. The other
    arguments are needed only if ainode cannot tell which call made the result, as when it was read
    from a CSV file. Then give those of that call.
    """
    if max_series is not None and max_series < 1:
        raise ValueError(f"max_series must be at least 1, but it is {max_series}")
    if find_spec("matplotlib") is None:
        raise ModuleNotFoundError("ainode.plot needs matplotlib; run pip install matplotlib")
    from ainode._charts.draw import draw_charts, draw_scores

    table, given = table_of(result), for_sql(arguments)
    call = json.loads(table.note() or "{}")
    if given.keys() & {"value_col", "value_cols"}:
        call = {name: call[name] for name in call if name not in ("value_col", "value_cols")}
    call |= given
    with scratch_database() as db:
        shown = Shown(db, table, call.get("id_cols"))
        if "mase" in shown.columns:
            return draw_scores(shown, read_scores(shown, max_series or MOST_SCORES))
        charts = read_charts(shown, max_series or MOST_CHARTS, history, call)
        return draw_charts(shown, charts, call.get("value_col", ""))
