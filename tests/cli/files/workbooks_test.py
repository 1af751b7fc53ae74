"""Workbooks that other programs wrote give the forecast of the same rows in CSV."""

import datetime
import os
import re
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import openpyxl
import xlsxwriter

from served_node import AINODE, Node, main

ROWS = [
    (shop, datetime.datetime(2025, 1, 6) + datetime.timedelta(days=day), level + day / 8)
    for shop, level in [('North, "old"', 1.234), ("Süd & <co>", 1000)]
    for day in range(8)
]
HEADER = ["shop", "day", "units"]


class WorkbooksTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.node = cls.enterClassContext(Node(str(cls.folder), ""))
        lines = [",".join(HEADER)]
        for shop, day, units in ROWS:
            lines.append(f"""\"{shop.replace('"', '""')}",{day.date()},{units!r}""")
        (cls.folder / "clean.csv").write_text("\n".join(lines), "utf-8")
        cls.clean = cls.forecast(cls.folder / "clean.csv").stdout

    @classmethod
    def forecast(cls, path, *flags):
        command = [AINODE, "forecast", path, "--horizon", "2", "--model", "naive", *flags]
        environment = {**os.environ, **cls.node.environment}
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")

    def assert_clean(self, path, *flags):
        result = self.forecast(path, *flags)
        self.assertEqual(result.stdout, self.clean, result.stderr)
        self.assertIn("2025-01-14", result.stdout)

    def assert_refused(self, path, cause, *flags):
        result = self.forecast(path, *flags)
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr)

    def plain_book(self, *rows):
        book = openpyxl.Workbook()
        for row in [HEADER, *ROWS, *rows]:
            book.active.append(row)
        return book

    def save(self, book):
        path = self.folder / "book.xlsx"
        book.save(path)
        return path

    def test_a_formatted_report(self):
        path = self.folder / "report.xlsx"
        for options in [{}, {"date_1904": True}, {"constant_memory": True}]:
            with self.subTest(options), xlsxwriter.Workbook(path, options) as book:
                book.add_worksheet("Notes").write(0, 0, "From the till")
                sheet = book.add_worksheet("Sales")
                date = book.add_format({"num_format": "[$-407]ddd, dd/mm/yy"})
                money = book.add_format({"num_format": '0 "days";[Red]-0'})
                sheet.write(1, 1, "Sales in January")
                sheet.write_rich_string(3, 1, book.add_format({"bold": True}), "sh", "op")
                sheet.write_row(3, 2, HEADER[1:])
                for row, (shop, day, units) in enumerate(ROWS, 4):
                    sheet.write_formula(row, 1, "=A1", None, shop)
                    sheet.write_datetime(row, 2, day, date)
                    sheet.write(row, 3, units, money)
                sheet.write_row(21, 1, ["Total", None, 8000])
            self.assert_clean(path)

    def test_merged_keys_and_excels_own_date_format(self):
        book = self.plain_book()
        book.active.merge_cells("A2:A9")
        for (cell,) in book.active["B2:B17"]:
            cell.number_format = "mm-dd-yy"
        self.assert_clean(self.save(book))
        self.assert_clean(self.save(book), "--decimal", "comma")

    def test_dates_across_the_top(self):
        book = openpyxl.Workbook()
        book.active.append(["shop", *(day for _, day, _ in ROWS[:8])])
        for rows in [ROWS[:8], ROWS[8:]]:
            book.active.append([rows[0][0], *(units for *_, units in rows)])
        self.assert_clean(self.save(book))

    def test_a_choice_of_sheets(self):
        book = self.plain_book()
        book.copy_worksheet(book.active).title = "Draft"
        book["Draft"]["C17"] = 7
        book.move_sheet("Draft", -1)
        path = self.save(book)
        self.assert_refused(path, "--sheet: Draft, Sheet")
        self.assert_refused(path, "sheets are Draft, Sheet", "--sheet", "Final")
        self.assert_clean(path, "--sheet", "sheet")
        self.assert_clean(path, "--sheet", "2")
        self.assert_refused(self.folder / "clean.csv", "is for an Excel workbook", "--sheet", "1")

    def test_element_names_with_a_prefix(self):
        path = self.folder / "prefixed.xlsx"
        with (
            zipfile.ZipFile(self.save(self.plain_book())) as old,
            zipfile.ZipFile(path, "w") as new,
        ):
            for name in old.namelist():
                xml = old.read(name)
                if name.startswith("xl/") and not name.endswith(".rels"):
                    xml = re.sub(rb"<(/?)(\w+[ />])", rb"<\1x:\2", xml).replace(
                        b"xmlns=", b"xmlns:x="
                    )
                new.writestr(name, xml)
        self.assert_clean(path)

    def test_bad_cells_and_files_are_refused(self):
        shop, day, _ = ROWS[-1]
        day += datetime.timedelta(days=1)
        self.assert_clean(self.save(self.plain_book([shop, day, "#N/A"])))
        self.assert_refused(self.save(self.plain_book([shop, day, "=C2*2"])), "line 18 has '=C2*2'")
        path = self.save(self.plain_book())
        path.write_bytes(path.read_bytes()[:2000])
        self.assert_refused(path, "damaged")


if __name__ == "__main__":
    main()
