"""Writes orders.csv: half a year of made-up order lines, for fast and slow sellers."""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

# Each item's orders a day, and the quantities that an order is drawn from.
ITEMS = {
    "air filter": (5.0, [1, 1, 2, 4]),
    "brake pad": (1.5, [2, 2, 4]),
    "radiator": (0.12, [1]),
    "wiper": (0.4, [1, 2]),
}
DAYS = 182


def main() -> None:
    noise = random.Random(1)
    lines = []
    for item, (rate, quantities) in ITEMS.items():
        day = noise.expovariate(rate)
        while day < DAYS:
            ordered_at = datetime(2025, 1, 6, 8) + timedelta(days=int(day), hours=day % 1 * 10)
            lines.append((f"{ordered_at:%Y-%m-%d %H:%M}", item, noise.choice(quantities)))
            day += noise.expovariate(rate)
    with Path(__file__).with_name("orders.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([("ordered_at", "item", "quantity"), *sorted(lines)])


if __name__ == "__main__":
    main()
