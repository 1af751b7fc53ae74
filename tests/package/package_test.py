"""What bin/package and bin/install make, away from the checkout and its toolchain."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from postgres_server import running_postgres
from served_node import ROOT, SMALL_MODEL, Node, main

PG_CONFIG = os.environ["AINODE_PG_CONFIG"]
GLIBC = re.compile(r"ld-|lib(c|dl|m|nss_\w+|pthread|resolv|rt)[.-]")
# cuda_test.py covers the CUDA worker, which takes 7 GB to build.
os.environ["AINODE_CUDA"] = "0"
COUNT = "SELECT count(*) FROM ainode.forecast_values(ARRAY[1, 3, 2, 4], horizon => 5)"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def postgres_major():
    return re.search(r"\d+", output(PG_CONFIG, "--version"))[0]


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a b ")))
        to_folder = os.environ | {"DESTDIR": str(folder)}
        archive = output(ROOT / "bin/package", postgres_major(), env=to_folder).strip()
        output("tar", "-xzf", archive, "-C", folder)
        cls.top = folder / "ainode"
        home = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.node = cls.enterClassContext(Node(home, "", cls.top / "bin/ainode"))
        cls.node.pull_or_skip(SMALL_MODEL)

    def test_it_forecasts_with_its_own_libraries_and_glibc(self):
        forecast = self.node.run(
            "forecast", self.top / "examples/sales.csv", "--horizon=2", "--value-col=units"
        )
        self.assertEqual(len(forecast.stdout.splitlines()), 7, forecast.stderr)
        maps = self.node.run("sql", "-c", ".shell cat /proc/$PPID/maps").stdout
        for pid in [self.node.process.pid, *self.node.list("status")["pools"][0]["pids"]]:
            maps += Path(f"/proc/{pid}/maps").read_text()
        maps += output("ldd", self.top / "libexec/ainode-files")
        libraries = set(re.findall(r" (/[^\n(]+\.so[.\d]*)", maps))
        self.assertIn(str(self.top / "lib/libtorch_cpu.so"), libraries)
        self.assertIn(str(self.top / "lib/ainode.duckdb_extension"), maps)
        foreign = {Path(name).name for name in libraries if not name.startswith(str(self.top))}
        self.assertEqual([name for name in foreign if not GLIBC.match(name)], [])

    def test_pypis_duckdb_loads_it(self):
        os.environ["AINODE_ADDRESS"] = self.node.address
        self.addCleanup(os.environ.pop, "AINODE_ADDRESS")
        with self.node.duckdb() as db:
            self.assertEqual(db.sql(COUNT).fetchall(), [(5,)])

    def test_it_serves_postgres(self):
        script = self.top / "bin/install-postgres"
        staged = self.top.with_name("staged")
        output(script, PG_CONFIG, env=os.environ | {"DESTDIR": str(staged)})
        scripts = {file.name for file in (ROOT / "udf/postgres").glob("ainode--*.sql")}
        installed = {file.name for file in staged.rglob("ainode*.*")}
        self.assertEqual(installed, {"ainode.control", "ainode.so", *scripts})
        output(script, PG_CONFIG)
        with (
            running_postgres({"ainode.address": self.node.address}) as server,
            server.connect() as db,
        ):
            self.assertEqual(db.execute(COUNT).fetchall(), [(5,)])

    def test_it_names_its_origin_and_what_it_holds_of_others(self):
        self.assertRegex(
            self.node.run("--version").stdout,
            r"^ainode [\d.]+ \(commit (unknown|[0-9a-f]{12}(-dirty)?), libtorch 2[\d.]+\)",
        )
        self.assertRegex((self.top / "THIRD_PARTY.txt").read_text(), r"libtorch .*: BSD")


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.prefix = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def install(self):
        command = [ROOT / "bin/install", self.prefix, postgres_major()]
        return subprocess.run(command, text=True, capture_output=True)

    def completions(self, line):
        script = (
            f"source {self.prefix}/share/bash-completion/completions/ainode; COMP_WORDS=({line});"
            'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _ainode ainode; echo "${COMPREPLY[@]}"'
        )
        return output(
            "bash", "-c", script, env={"PATH": f"{self.prefix}/bin:/usr/bin:/bin"}
        ).split()

    def test_it_replaces_an_earlier_one_and_bash_completes_it(self):
        earlier = self.prefix / "lib/ainode/libexec"
        earlier.mkdir(parents=True)
        (earlier / "ainode-worker").touch()
        (earlier / "outdated").touch()
        installed = self.install()
        self.assertEqual(installed.returncode, 0, installed.stderr)
        self.assertFalse((earlier / "outdated").exists())
        self.assertEqual(os.listdir(self.prefix / "lib"), ["ainode"])
        self.assertEqual(os.readlink(self.prefix / "bin/ainode"), "../lib/ainode/bin/ainode")
        self.assertEqual(self.completions("ainode st"), ["stop", "status"])
        self.assertEqual(self.completions("ainode model load x --d"), ["--device"])
        self.assertEqual(self.completions("ainode forecast x.csv --hor"), ["--horizon"])
        self.assertEqual(self.completions("ainode forecast ''"), [])

    def test_it_leaves_a_folder_that_is_not_its_own(self):
        (self.prefix / "lib/ainode/notes").mkdir(parents=True)
        self.assertIn("is not an installation of ainode", self.install().stderr)
        self.assertEqual(os.listdir(self.prefix / "lib/ainode"), ["notes"])


if __name__ == "__main__":
    main()
