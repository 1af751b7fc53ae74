"""Writes metrics.csv: ten days of four made-up metrics, each with one late incident."""

import csv
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2025, 3, 1)
STEP = timedelta(minutes=15)
STEPS_PER_DAY = 96
DAYS = 10


def during(time: datetime, first: str, end: str) -> bool:
    return datetime.fromisoformat(first) <= time < datetime.fromisoformat(end)


def value_of(metric: str, time: datetime, noise: float) -> float | None:
    load = 1 + 0.5 * math.sin((time.hour + time.minute / 60 - 8) * math.pi / 12)
    if metric == "latency_ms":
        is_slow = during(time, "2025-03-09 14:30", "2025-03-09 14:45")
        # A nightly backup, which is no incident.
        return 40 * load + 2 * noise + 60 * (time.hour == 2) + 150 * is_slow
    if metric == "requests":
        is_down = during(time, "2025-03-10 09:00", "2025-03-10 12:00")
        return (900 * load + 25 * noise) * (0.2 if is_down else 1)
    if metric == "temperature":
        return 23.4 if time >= datetime(2025, 3, 10, 17) else 21 + 2 * load + 0.3 * noise
    return None if time > datetime(2025, 3, 10, 21) else 50 + 10 * load + noise


def main() -> None:
    noise = random.Random(1)
    with Path(__file__).with_name("metrics.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["metric", "ts", "value"])
        for metric in ["latency_ms", "requests", "temperature", "queue_size"]:
            for number in range(DAYS * STEPS_PER_DAY):
                time = START + number * STEP
                value = value_of(metric, time, noise.gauss(0, 1))
                if value is not None:
                    writer.writerow([metric, f"{time:%Y-%m-%d %H:%M}", round(value, 1)])


if __name__ == "__main__":
    main()
