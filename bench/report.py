"""Times pairs, and prints a table for each two sides."""

import statistics

from parts import Pair, Side
from rig import Rig
from turns import Timing, largest_difference, time_sides

LEGEND = """\
Each figure is the median of {} rounds, in which two sides take turns; their range is in brackets.
A speed is in ms a call for lone series, and in series a second for bulk. "off by" is the largest
difference of a side's forecasts from ainode's in float32, in standard deviations of the series."""
ROW = "  {:<15}{:>10}{:>10}{:>27}{:>9}{:>9}  {}"


class Report:
    def __init__(self, rig: Rig, rounds: int) -> None:
        self._rig = rig
        self._rounds = rounds
        self._title = ""
        self._peak_bytes: dict[str, int] = {}

    def measure(self, pair: Pair) -> None:
        sides = pair.first, pair.second
        self._print_heading(pair)
        timings = time_sides([(side.forecaster, side.workload) for side in sides], self._rounds)
        first, second = timings
        result = first.added_ms_per_call(second) if pair.is_overhead else first.speedup_over(second)
        speeds = map(Timing.format_speed, timings)
        differences = map(self._format_difference, timings)
        notes = [pair.second.settings]
        if busy := [run.busy_cores for run in second.runs if run.busy_cores]:
            notes.append(f"{statistics.median(busy):.1f} cores busy")
        remark = "; ".join(filter(None, notes))
        row = ROW.format(first.workload.name, *speeds, f"{result:.2f}", *differences, remark)
        print(row.rstrip(), flush=True)
        for side in sides:
            self._note_memory(side)

    def is_empty(self) -> bool:
        return not self._title

    def print_memory(self) -> None:
        print("\nPeak resident memory")
        for name, peak in sorted(self._peak_bytes.items()):
            print(f"  {name:<36}{peak >> 20:>6} MiB")

    def _print_heading(self, pair: Pair) -> None:
        title = f"A: {pair.first.name}   B: {pair.second.name}"
        if title != self._title:
            self._title = title
            result = "ms that A adds to a call" if pair.is_overhead else "A's speed over B's"
            print(f"\n{title}")
            print(ROW.format("", "A", "B", result, "A off by", "B off by", "").rstrip())

    def _format_difference(self, timing: Timing) -> str:
        last = timing.runs[-1]
        if not last.medians:
            return ""
        return f"{largest_difference(timing.workload, last, self._rig.exact(timing.workload)):.0e}"

    def _note_memory(self, side: Side) -> None:
        if side.peak_bytes:
            self._peak_bytes[side.name] = max(side.peak_bytes(), self._peak_bytes.get(side.name, 0))
