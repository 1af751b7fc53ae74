"""Writes sales.csv: half a year of made-up daily sales, with a weekly pattern and promotions."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

LEVELS = {"north": 120.0, "south": 45.0, "online": 260.0}
WEEKDAY_FACTORS = [0.85, 0.8, 0.9, 1.0, 1.2, 1.45, 0.8]
HISTORY_DAYS = 182
# Rows with a planned promotion and no sales yet.
FUTURE_DAYS = 7


def main() -> None:
    noise = random.Random(1)
    with Path(__file__).with_name("sales.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["store", "day", "units", "promo"])
        for store, level in LEVELS.items():
            for number in range(HISTORY_DAYS + FUTURE_DAYS):
                day = date(2025, 1, 6) + timedelta(days=number)
                promo = noise.random() < 0.15
                units = level * WEEKDAY_FACTORS[day.weekday()] * (1 + number / 900)
                units *= (1.4 if promo else 1) * noise.gauss(1, 0.04)
                writer.writerow(
                    [store, day, round(units) if number < HISTORY_DAYS else "", int(promo)]
                )


if __name__ == "__main__":
    main()
