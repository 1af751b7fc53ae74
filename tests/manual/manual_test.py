"""Runs the examples that the README and docs/ show, and follows their links.

A block after `<!-- not run: REASON -->` needs what a test lacks. Its commands' flags and its
config's keys must still exist.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import duckdb
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from harness import PostgresTest
from served_node import AINODE, ROOT, main

THRIFT = sys.argv.pop(1)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SALES = ROOT / "examples/sales.csv"
METRICS = ROOT / "examples/metrics.csv"
DUCKDB_TABLES = f"""CREATE TABLE sales AS SELECT *, 1 AS sku FROM '{SALES}';
    CREATE TABLE metrics AS FROM '{METRICS}';"""
POSTGRES_TABLES = """
    DROP EXTENSION ainode;
    CREATE TABLE sales AS SELECT 7 AS store, DATE '2025-01-01' + i AS day, 10 + i % 7 AS units
                          FROM generate_series(0, 99) AS i;
    CREATE TABLE orders (store int, ts date, mean numeric, status text)"""
BLOCK = re.compile(
    r"(<!-- not run: [^\n]+ -->\n)?^```(\w+)\n(.*?)^```\n(?:\n```\n(.*?)^```\n)?", re.S | re.M
)


@dataclass
class Block:
    page: str
    is_run: bool
    text: str
    # That of the plain block which follows.
    output: str


def blocks(language):
    found = [
        Block(page.name, not mark, text, output)
        for page in PAGES
        for mark, its_language, text, output in BLOCK.findall(page.read_text())
        if its_language == language
    ]
    assert found, f"no page has a block of {language}"
    return found


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), flags=re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class ManualTest(PostgresTest):
    models = ("chronos-2", "chronos-bolt-tiny", "chronos-bolt-small")

    @classmethod
    def server_settings(cls):
        return super().server_settings() | {"ainode.default_model": "chronos-2"}

    def setUp(self):
        """A folder that looks like the checkout, and a node on demand with the default config."""
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "bin").mkdir()
        (self.folder / "bin/ainode").symlink_to(AINODE)
        for name in ("examples", "thrift"):
            (self.folder / name).symlink_to(ROOT / name)
        # The files of the dbt project each begin with their name.
        for block in blocks("yaml") + blocks("jinja"):
            if block.page == "dbt.md":
                file = self.folder / block.text.split()[1]
                file.parent.mkdir(exist_ok=True)
                file.write_text(block.text)
        self.environment = os.environ | {
            "DO_NOT_TRACK": "1",
            "AINODE_HOME": str(self.folder / "home"),
            "AINODE_ADDRESS": "",
            "PATH": os.pathsep.join(
                [
                    str(self.folder / "bin"),
                    str(Path(sys.executable).parent),
                    os.environ["PATH"],
                    str(Path(THRIFT).parent),
                ]
            ),
        }
        self.addCleanup(subprocess.run, [AINODE, "stop"], env=self.environment, capture_output=True)

    def succeed(self, block, *command):
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, text=True, capture_output=True
        )
        self.assertEqual(done.returncode, 0, f"{block.page}:\n{block.text}\n{done.stderr}")
        if block.output:
            self.assertEqual(done.stdout, block.output, block.page)
        return done.stdout

    def test_commands_and_then_python(self):
        for block in blocks("sh"):
            if block.is_run:
                self.succeed(block, "bash", "-e", "-c", block.text)
        for block in blocks("python"):
            compile(block.text, block.page, "exec")
        # A page's blocks share their variables, as the cells of a notebook do.
        runnable = [block for block in blocks("python") if block.is_run]
        for page, group in groupby(runnable, lambda block: block.page):
            cells = list(group)
            code = "print(end='\\f')\n".join(cell.text for cell in cells)
            code = code.replace("10811", self.node.address.split(":")[1])
            printed = self.succeed(Block(page, True, code, ""), sys.executable, "-c", code)
            for cell, output in zip(cells, printed.split("\f"), strict=True):
                if cell.output:
                    # pandas pads its lines.
                    self.assertEqual(re.sub(" +\n", "\n", output), cell.output, page)

    def test_the_notebook_shows_each_chart_once_in_a_real_kernel(self):
        cells = [block.text for block in blocks("python") if block.page == "notebook.md"]
        notebook = new_notebook(cells=[*map(new_code_cell, [*cells, "ainode.plot(scores)"])])
        NotebookClient(notebook, kernel_name="python3").execute(
            cwd=self.folder, env=self.environment
        )
        for cell in notebook.cells:
            pictures = [each for each in cell.outputs if "image/png" in each.get("data", {})]
            self.assertEqual(len(pictures), cell.source.count("ainode.plot("), cell.source)

    def test_the_dbt_project_replaces_a_night_and_stops_for_late_orders(self):
        def build(day):
            command = ["dbt", "build", "--vars", f"last_day: {day}"]
            return subprocess.run(
                command, cwd=self.folder, env=self.environment, capture_output=True
            )

        self.assertEqual(
            [build(day).returncode for day in ["2025-07-05", "2025-07-05", "2025-07-09"]], [0, 0, 1]
        )
        with duckdb.connect(self.folder / "shop.duckdb") as db:
            nights = db.execute("SELECT made_on::TEXT, count(*) FROM demand_forecast GROUP BY 1")
            self.assertEqual(nights.fetchall(), [("2025-07-05", 4 * 14)])

    def test_commands_that_are_not_run_exist(self):
        text = "".join(block.text for block in blocks("sh") if not block.is_run)
        text = text.replace("\\\n", "")
        for script in re.findall(r"(?:^|\s|ainode/)(bin/[\w-]+)", text):
            self.assertTrue((ROOT / script).exists(), script)
        for line in re.findall(r"^(?:sudo )?(?:bin/)?ainode (.*)", text, flags=re.M):
            words = shlex.split(line, comments=True)
            for at, word in enumerate(words):
                offered = self.node.run("--complete", *words[:at]).stdout.split()
                if word.startswith("--") or not offered[0].startswith("--"):
                    self.assertIn(word, offered, line)

    def test_sql(self):
        self.db.execute(POSTGRES_TABLES)
        for block in blocks("sql"):
            if block.page == "postgres.md":
                self.db.execute(block.text)
            elif not block.text.startswith("-- PostgreSQL"):
                rows = self.succeed(block, AINODE, "sql", "-csv", "-c", DUCKDB_TABLES + block.text)
                self.assertGreater(len(rows.splitlines()), 1, block.text)
        self.assertEqual(self.rows("SELECT status, count(*) FROM orders GROUP BY 1"), [("ok", 28)])

    def test_a_scheduled_query_in_postgres_returns_each_alert_once(self):
        """The example's rows are moved, so that `queue_size` has just fallen silent."""
        self.db.execute("CREATE TABLE metrics (metric text, ts timestamptz, value float8)")
        with self.db.cursor().copy("COPY metrics FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(METRICS.read_text())
        self.db.execute("UPDATE metrics SET ts = ts + (now() - '2025-03-10 22:15')")
        function, job = (each.text for each in blocks("sql") if "-- PostgreSQL" in each.text)
        table, insert = job.split("\n\n")
        self.db.execute(function + table)
        self.assertEqual(
            [(row[0], row[2]) for row in self.rows(insert)], [("queue_size", "silent")]
        )
        self.assertEqual(self.rows(insert), [])

    def test_configs(self):
        shipped = (ROOT / "conf/ainode.toml").read_text()
        for block in blocks("toml"):
            for key in re.findall(r"^\w+ = |^\[.*?\]", block.text, flags=re.M):
                self.assertIn(key, shipped, block.page)
            if block.is_run:
                text = re.sub(
                    r'^(\w+) = "…"', r'\1 = "a-secret-for-the-\1"', block.text, flags=re.M
                )
                (self.folder / "shown.toml").write_text(text)
                self.succeed(block, AINODE, "config", "check", "--config", "shown.toml")

    def test_the_reference_has_every_argument_and_column(self):
        page = (ROOT / "docs/sql.md").read_text()
        declared = self.rows("""
            SELECT proname, unnest(proargnames[2:]) FROM pg_proc
            WHERE pronamespace = 'ainode'::regnamespace AND pronargs > 0
            UNION SELECT proname, attname FROM pg_proc JOIN pg_type t ON t.oid = prorettype
            JOIN pg_attribute ON attrelid = typrelid
            WHERE pronamespace = 'ainode'::regnamespace AND pronargs > 0 AND attname <> 'id'""")
        self.assertGreater(len(declared), 100)
        for function, name in declared:
            self.assertIn(f"## {function.removesuffix('_rows')}\n", page)
            self.assertTrue(f"`{name}`" in page, f"docs/sql.md lacks {name} of {function}")

    def test_links(self):
        for page in [*PAGES, ROOT / "CONTRIBUTING.md"]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / (path or page.name)
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {path}")


if __name__ == "__main__":
    main()
