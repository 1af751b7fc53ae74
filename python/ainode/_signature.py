"""Shows, checks and converts the keyword arguments that _arguments.py declares."""

import functools
import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any, ParamSpec, TypeVar, get_args, get_type_hints

from ainode._errors import Error, name_the_nearest

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Arguments = dict[str, Any]

# pandas' names for the calendar's own steps, such as MS, 2W or QE-DEC.
PANDAS_STEP = re.compile(r"(\d*)([WMQY])[SE]?(-SUN|-JAN|-DEC)?")
PANDAS_UNITS = {"W": "week", "M": "month", "Q": "quarter", "Y": "year"}


def declared(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Spells out `**arguments: Unpack[…]` for help() and notebooks, and refuses other names."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    (declaration,) = get_args(rest.annotation)
    positional = [each for each in own if each.kind != each.KEYWORD_ONLY]
    parameters = list(positional)
    lines = []
    for name, hint in get_type_hints(declaration, include_extras=True).items():
        kind, text = get_args(hint)
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )
        lines.append(textwrap.fill(f"{name}: {text}", 88, subsequent_indent="    "))
    if "progress" in signature.parameters:
        lines.append(
            "progress: Whether long work shows a bar. By default in terminals and notebooks."
        )
    signature = signature.replace(parameters=parameters + own[len(positional) :])

    @functools.wraps(function)
    def checked(*given: Parameters.args, **named: Parameters.kwargs) -> Result:
        for name in named:
            if name not in signature.parameters:
                hint = name_the_nearest(name, signature.parameters)
                hint = hint or f"; it takes {', '.join(signature.parameters)}"
                raise TypeError(f"{function.__name__} has no argument '{name}'{hint}")
        try:
            return function(*given, **named)
        except Error as error:
            # The package's own frames would only bury the message.
            raise error.with_traceback(None) from None

    listed = textwrap.indent("\n".join(lines), "    ")
    checked.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:\n{listed}"
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def for_sql(arguments: Mapping[str, Any]) -> Arguments:
    """The arguments that were given, as the SQL functions take them."""
    return {name: _convert(name, value) for name, value in arguments.items() if value is not None}


def _convert(name: str, value: Any) -> Any:
    if name in ("as_of", "until", "since") and hasattr(value, "end_time"):
        # One of pandas' periods, all of which is included.
        return str(value.start_time if name == "since" else value.end_time.floor("us"))
    if name in ("as_of", "until", "since", "timezone"):
        return str(value)
    if name in ("freq", "stride"):
        return _as_step(value)
    if name.endswith("_col"):
        return _as_name(name, value)
    if name == "options" and isinstance(value, Mapping):
        return json.dumps(dict(value), default=_plain)
    if name == "model":
        return _with_commas(value)
    if name == "grouping_sets":
        return [_with_commas(keys) for keys in _listed(value)]
    if name.endswith("_cols"):
        return [_as_name(name, each) for each in _listed(value)]
    return _listed(value) if name == "quantiles" else _plain(value)


def _as_name(argument: str, value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        remedy = "; give several columns as value_cols" if argument == "value_col" else ""
        raise Error(
            f"{argument} must be a column's name, but it is a {type(value).__name__}{remedy}"
        )
    return str(value)


def _as_step(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)} microseconds"
    text = str(getattr(value, "freqstr", value))
    step = PANDAS_STEP.fullmatch(text)
    return f"{step[1] or 1} {PANDAS_UNITS[step[2]]}" if step else text


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(value: Any) -> list[Any]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return [_plain(item) for item in ([value] if is_one else value)]


def _with_commas(names: Any) -> str:
    return ",".join(map(str, _listed(names)))
