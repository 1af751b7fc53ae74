"""The package's exception, and its words for a mistyped name."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """A call failed as a whole. The message gives the cause and the remedy.

    A single series that cannot be forecast raises nothing, unless `on_error` is "fail". It gets one
    row, whose `status` and `message` say why.
    """

    __module__ = "ainode"


def name_the_nearest(mistyped: str, names: Iterable[str]) -> str:
    """The end of a message, as the SQL hosts word it. It is empty if no name is near."""
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(mistyped.lower(), by_lower_case, n=1)
    return f"; the nearest is '{by_lower_case[nearest[0]]}'" if nearest else ""
