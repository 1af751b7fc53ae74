"""The benchmarks' statistics, on made-up times."""

import math
import sys
import unittest
from functools import partial

from turns import Spread, Timing, largest_difference, ratio, take_turns, time_sides
from workloads import Run, Workload

SERIES = [0.0, 4.0]
LONE = Workload("lone", 1, [[SERIES], [SERIES]])


def timing(workload, *seconds):
    return Timing(workload, [Run(each, []) for each in seconds])


class Scripted:
    def __init__(self, *seconds):
        self._seconds = iter(seconds)

    def run(self, workload):
        return Run(next(self._seconds), [])


class Turns(unittest.TestCase):
    def test_the_order_flips_each_round(self):
        order = []

        def turn(name):
            order.append(name)
            return len(order)

        results = take_turns([partial(turn, "a"), partial(turn, "b")], 3)
        self.assertEqual("".join(order), "abbaab")
        self.assertEqual(results, [[1, 4, 5], [2, 3, 6]])

    def test_the_first_round_only_warms_up(self):
        first, second = time_sides([(Scripted(1, 1, 1), LONE), (Scripted(90, 2, 2), LONE)], 2)
        self.assertEqual(first.speedup_over(second), Spread(2, 2, 2))

    def test_drift_cancels_and_a_lucky_turn_shows_only_in_the_range(self):
        self.assertEqual(f"{ratio([2, 6, 10, 4, 8], [1, 3, 5, 0.5, 4]):.1f}", "2.0 (2.0 to 8.0)")

    def test_workloads_of_different_sizes_are_compared_by_the_series(self):
        many, few = (Workload("bulk", 1, [[SERIES] * count]) for count in (8, 2))
        self.assertEqual(timing(many, 1).speedup_over(timing(few, 1)).median, 4)
        self.assertEqual(timing(many, 1, 2, 9).format_speed(), "4.0/s")

    def test_added_time_is_by_the_call(self):
        added = timing(LONE, 2, 4, 3).added_ms_per_call(timing(LONE, 1, 3, 4))
        self.assertEqual(added, Spread(500, -500, 500))

    def test_a_forecast_that_is_not_a_number_is_not_overlooked(self):
        exact = Run(1, [[1.0], [1.0]])
        self.assertEqual(largest_difference(LONE, Run(1, [[1.0], [2.0]]), exact), 0.5)
        self.assertEqual(largest_difference(LONE, Run(1, [[1.0], [math.nan]]), exact), math.inf)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
