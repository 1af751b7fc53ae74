"""Remembers how each result's input was read, so that `plot` need not be told again.

polars frames cannot carry metadata, so this is kept beside the results.
"""

import weakref
from collections import deque
from collections.abc import Collection

from ainode._signature import Arguments

# The arguments that decide what a series' history looks like.
SHAPING = (
    "time_col",
    "value_col",
    "value_cols",
    "id_cols",
    "freq",
    "timezone",
    "duplicates",
    "align",
    "fill",
    "as_of",
    "holidays",
    "counter",
    "raw",
    "cumulative",
)

_by_result: dict[int, Arguments] = {}
_recent: deque[Arguments] = deque(maxlen=1000)


def remember(result: object, arguments: Arguments) -> None:
    shaping = {name: arguments[name] for name in SHAPING if name in arguments}
    _by_result[id(result)] = shaping
    weakref.finalize(result, _by_result.pop, id(result))
    _recent.append(shaping)


def recall(result: object, keys: list[str], history_names: Collection[str]) -> Arguments:
    """The arguments behind `result`, or nothing if they are in doubt.

    A result that was filtered or sorted is a new object. It gets the arguments of the recent calls
    that could have made it from a history with those columns, if they all agree.
    """
    if id(result) in _by_result:
        return _by_result[id(result)]
    fitting = [each for each in list(_recent) if _could_have_made(each, keys, history_names)]
    return fitting[0] if fitting and all(each == fitting[0] for each in fitting) else {}


def _could_have_made(arguments: Arguments, keys: list[str], names: Collection[str]) -> bool:
    values = arguments.get("value_cols") or [arguments["value_col"]]
    own_keys = arguments.get("id_cols", [])
    return (
        len(own_keys) == len(keys)
        and all(key in (own, f"{own}_key") for key, own in zip(keys, own_keys, strict=True))
        and all(name in names for name in [arguments["time_col"], *values])
    )
