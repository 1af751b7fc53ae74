"""A plain series of numbers, from any library."""

from collections.abc import Mapping
from typing import Any

REMEDY = "values must be a list, array or Series of numbers; for a table, use ainode.forecast"


def list_numbers(values: Any) -> list[float | None]:
    # Iterating over these would give their labels or letters.
    if isinstance(values, str | bytes | Mapping) or len(getattr(values, "shape", [0])) != 1:
        raise TypeError(REMEDY)
    # Arrow's scalars and pandas' NA do not turn into floats.
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    elif hasattr(values, "isna"):
        values = values.astype(object).mask(values.isna(), None)
    try:
        return [None if value is None else float(value) for value in values]
    except (TypeError, ValueError):
        raise TypeError(REMEDY) from None
