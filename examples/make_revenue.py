"""Writes revenue.csv: three years of made-up weekly revenue, by region and product."""

import csv
import math
import random
from datetime import date, timedelta
from itertools import product
from pathlib import Path

REGIONS = {"east": 1.0, "west": 0.6}
# Each product's usual revenue in a week, and how far summer raises that.
PRODUCTS = {"bikes": (9000, 0.35), "clothing": (4000, -0.15), "parts": (2500, 0.1)}
PROMOTION_LIFT = 0.3
HISTORY_WEEKS = 156
# Rows with planned promotions and no revenue yet.
FUTURE_WEEKS = 13


def main() -> None:
    noise = random.Random(1)
    with Path(__file__).with_name("revenue.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["region", "product", "week", "revenue", "promo"])
        for (region, share), (name, (usual, summer)) in product(REGIONS.items(), PRODUCTS.items()):
            for number in range(HISTORY_WEEKS + FUTURE_WEEKS):
                week = date(2023, 1, 9) + timedelta(weeks=number)
                promo = noise.random() < 0.15
                revenue = share * usual * (1 - summer * math.cos(2 * math.pi * number / 52))
                revenue *= (1 + number / 1000) * (1 + PROMOTION_LIFT * promo) * noise.gauss(1, 0.06)
                known = round(revenue) if number < HISTORY_WEEKS else ""
                writer.writerow([region, name, week, known, int(promo)])


if __name__ == "__main__":
    main()
