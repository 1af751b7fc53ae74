"""Writes a table for each calendar of the `holidays` package, for the argument `holidays`.

A table's first line has the first and last year that it covers. Each further line has a holiday's
name, a tab, and its days since 1970-01-01 with spaces between them.
"""

import datetime
import importlib.metadata
import multiprocessing
import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import holidays

FIRST_YEAR = 1970
LAST_YEAR = 2069
EPOCH = datetime.date(1970, 1, 1)
# Without this mark, a future holiday has the name under which a model saw it in the past.
ESTIMATED = re.compile(r" \(estimated\)|, estimated")


def write_table(folder: Path, code: str, subdivision: str | None) -> None:
    # Otherwise the names follow the locale of this machine.
    calendar = holidays.country_holidays(code, subdiv=subdivision, language="en_US")
    years = range(max(FIRST_YEAR, calendar.start_year), min(LAST_YEAR, calendar.end_year) + 1)
    covered = []
    for year in years:
        # The package warns of a year for which it lacks some of the days, as of a lunar calendar.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            calendar.get(datetime.date(year, 1, 1))
        if not caught:
            covered.append(year)
    days = defaultdict(list)
    for date, name in sorted(calendar.items()):
        days[ESTIMATED.sub("", name)].append(str((date - EPOCH).days))
    lines = [f"{covered[0]} {covered[-1]}", *(f"{name}\t{' '.join(days[name])}" for name in days)]
    name = f"{code}-{subdivision}" if subdivision else code
    (folder / re.sub(r"[^A-Z0-9]", "-", name.upper())).write_text("\n".join(lines), "utf-8")


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    with_aliases = [*holidays.list_supported_countries(), *holidays.list_supported_financial()]
    jobs: list[tuple[Path, str, str | None]] = [(folder, code, None) for code in with_aliases]
    for code, subdivisions in holidays.list_supported_countries(include_aliases=False).items():
        jobs += [(folder, code, subdivision) for subdivision in subdivisions]
    with multiprocessing.Pool() as pool:
        pool.starmap(write_table, jobs, chunksize=8)
    files = importlib.metadata.files("holidays") or []
    licence = next(file for file in files if file.name == "LICENSE")
    (folder / "licence.txt").write_text(licence.read_text("utf-8"), "utf-8")


if __name__ == "__main__":
    main()
