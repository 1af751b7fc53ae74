"""The wheel, as a user gets it: in a fresh environment, with an empty home and no tools."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb

from served_node import ROOT, SMALL_MODEL, main, wait_until

READELF = sys.argv.pop(1)
MIB = 2**20
FRAMES = f"""
import importlib.util, json, ainode, pandas, polars
assert importlib.util.find_spec("pyarrow") is None
columns = dict(time_col="day", value_col="units", id_cols="store", horizon=2, model="{SMALL_MODEL}")
from_pandas = ainode.forecast(pandas.read_csv("sales.csv", parse_dates=["day"]), **columns)
from_polars = ainode.forecast(polars.read_csv("sales.csv", try_parse_dates=True), **columns)
print(json.dumps([from_pandas["forecast"].tolist(), from_polars["forecast"].to_list()]))
"""


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class WheelTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a b ")))
        # cuda_test.py covers the CUDA worker, which takes 7 GB to build.
        variables = os.environ | {"DESTDIR": str(cls.folder), "AINODE_CUDA": "0"}
        cls.wheel = Path(output(ROOT / "bin/wheel", env=variables).splitlines()[-1])
        cls.venv = cls.folder / "venv"
        output(sys.executable, "-m", "venv", cls.venv)
        cls.install(cls.wheel, "pandas", "polars")
        (cls.top,) = cls.venv.glob("lib/python*/site-packages/ainode")
        (cls.folder / "sales.csv").write_bytes((ROOT / "examples/sales.csv").read_bytes())
        (cls.folder / "home").mkdir()
        # Only what reaches the model hub is kept.
        network = re.compile(r"HF_ENDPOINT|SSL_CERT_\w+|CURL_CA_BUNDLE|\w+_proxy", re.I)
        cls.environment = {
            name: value for name, value in os.environ.items() if network.fullmatch(name)
        }
        cls.environment |= {"HOME": str(cls.folder / "home"), "PATH": str(cls.venv / "bin")}
        cls.addClassCleanup(cls.run_bare, "ainode", "stop")
        pulled = cls.run_bare("ainode", "model", "pull", SMALL_MODEL)
        if "cannot be downloaded" in pulled.stderr:
            raise unittest.SkipTest(pulled.stderr)

    @classmethod
    def install(cls, *arguments):
        pip = [cls.venv / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
        output(
            *pip, "install", "--only-binary=:all:", *arguments, env=os.environ | {"PYTHONPATH": ""}
        )

    @classmethod
    def run_bare(cls, *command, **variables):
        environment = cls.environment | variables
        return subprocess.run(
            command, env=environment, cwd=cls.folder, text=True, capture_output=True
        )

    def succeed(self, *command, **variables):
        done = self.run_bare(*command, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def status(self):
        return json.loads(self.succeed("ainode", "status", "--json"))

    def test_it_forecasts_frames_and_a_file_alike(self):
        from_pandas, from_polars = json.loads(self.succeed("python", "-c", FRAMES))
        self.assertEqual((len(from_pandas), from_pandas), (6, from_polars))
        flags = ["--value-col=units", "--horizon=2", f"--model={SMALL_MODEL}"]
        header, *rows = self.succeed("ainode", "forecast", "sales.csv", *flags).splitlines()
        at = header.split(",").index("forecast")
        for row, expected in zip(rows, from_pandas, strict=True):
            self.assertAlmostEqual(float(row.split(",")[at]), expected, places=2)

    def test_it_checks_a_model_on_the_example_that_it_carries(self):
        report = json.loads(self.succeed("ainode", "model", "check", "theta", "--json"))
        self.assertEqual(Path(report["file"]), self.top / "examples/sales.csv")

    def test_its_worker_takes_no_library_from_the_users_torch(self):
        """These files would not load. cuda_test.py has the wheel beside a real torch."""
        other = self.folder / "torch/lib"
        other.mkdir(parents=True)
        for name in ["libtorch_cpu.so", "libc10.so", "libgomp.so.1", "libopenblas.so.0"]:
            (other / name).write_text("not a library")
        self.succeed("ainode", "stop")
        self.succeed("python", "-c", FRAMES, LD_LIBRARY_PATH=str(other))
        (worker,) = self.status()["pools"][0]["pids"]
        loaded = set(
            re.findall(r" (/.*\.so[.\d]*)$", Path(f"/proc/{worker}/maps").read_text(), re.M)
        )
        self.assertIn(str(self.top / "lib/libtorch_cpu.so"), loaded)
        for file in loaded:
            if not file.startswith(str(self.top)):
                self.assertRegex(Path(file).name, r"^(ld-|lib(c|dl|m|pthread|resolv|rt)[.-])")

    def test_the_shell_opens_a_file_in_the_newest_format_of_pypis_duckdb(self):
        with duckdb.connect() as db:
            db.execute(f"ATTACH '{self.folder}/new.duckdb' (STORAGE_VERSION 'latest')")
            db.execute(f"CREATE TABLE new.sales AS FROM '{self.folder}/sales.csv'")
        query = """SELECT count(*) FROM ainode.inspect('sales', time_col => 'day',
                   value_col => 'units', id_cols => ['store'])"""
        self.assertEqual(
            self.succeed(
                "python", "-m", "ainode", "sql", "new.duckdb", "-list", "-noheader", "-c", query
            ),
            "3\n",
        )

    def test_it_is_small_and_keeps_the_promise_of_its_tag(self):
        self.assertRegex(
            self.wheel.name, r"^ainode_forecast-[\d.]+-py3-none-manylinux_2_28_(x86_64|aarch64)"
        )
        self.assertLessEqual(self.wheel.stat().st_size, 250 * MIB)
        files = [file for file in self.top.rglob("*") if file.is_file()]
        self.assertLessEqual(sum(file.stat().st_size for file in files), 700 * MIB)
        self.assertIn(self.top / "py.typed", files)
        self.assertIn(self.top / "THIRD_PARTY.txt", files)
        programs = [file for file in files if file.read_bytes()[:4] == b"\x7fELF"]
        needs = output(READELF, "--version-info", *programs)
        self.assertLessEqual(max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs))), 28)

    def test_an_idle_node_makes_way_after_an_upgrade(self):
        before = self.status()["pid"]
        self.install("--force-reinstall", "--no-deps", self.wheel)
        wait_until(lambda: self.status()["pid"] != before)
        self.succeed("python", "-c", FRAMES)


if __name__ == "__main__":
    main()
