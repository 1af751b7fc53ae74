"""A package's CUDA worker and the kit of bench/gpu, away from the checkout. Neither needs a GPU."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# It runs in the environment that has PyPI's torch.
SITE_PACKAGES = Path(sys.prefix, "lib/python3.11/site-packages")


def run(*command, **variables):
    return subprocess.run(command, text=True, capture_output=True, env=os.environ | variables)


class CudaTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b ")))

    def succeed(self, *command, **variables):
        done = run(*command, **variables)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def test_the_kit_rehearses_from_a_clean_folder(self):
        self.succeed(ROOT / "bench/gpu", "--pack")
        kit = Path(shutil.copytree(ROOT / "build/gpu-kit", self.folder / "kit"))
        self.assertLessEqual(sum(file.stat().st_size for file in kit.rglob("*")), 60 * 2**20)
        bare = [f"HOME={self.folder}", f"PATH={Path(sys.executable).parent}:/usr/bin:/bin"]
        done = self.succeed("env", "-i", *bare, kit / "bench/gpu", "--offline", "--device", "cpu")
        print(done.stdout)
        for words in ["through the node", "no fused_norm", "times the peer", "stand-in", "Passed"]:
            self.assertIn(words, done.stdout)
        libraries = self.succeed("ldd", *(kit / "build/gpu-run/libexec").iterdir()).stdout
        self.assertNotIn("toolchain", libraries)

    def test_a_package_says_what_to_install_and_then_starts_its_cuda_worker(self):
        archive = self.succeed(ROOT / "bin/package", "18", DESTDIR=str(self.folder)).stdout.strip()
        self.succeed("tar", "-xzf", archive, "-C", self.folder)
        top = self.folder / "ainode"
        variables = {
            "AINODE_HOME": str(self.folder / "home"),
            "AINODE_ADDRESS": "",
            "CUDA_VISIBLE_DEVICES": "0",
            "LD_LIBRARY_PATH": str(ROOT / "build/release/tests/fake_gpu"),
        }

        def ainode(*arguments):
            return self.succeed(top / "bin/ainode", *arguments, **variables)

        self.addCleanup(ainode, "stop")
        self.assertIn(f"run {top}/bin/install-cuda", ainode("status").stderr)
        ainode("stop")
        self.assertIn("lacks PyPI's torch==", run(top / "bin/install-cuda", self.folder).stderr)
        self.succeed(top / "bin/install-cuda", SITE_PACKAGES)

        # The fake driver has no CUDA, so the worker gets as far as saying that.
        sales = [top / "examples/sales.csv", "--horizon=2", "--value-col=units"]
        forecast = ainode("forecast", *sales, "--model=chronos-bolt-tiny")
        self.assertEqual(len(forecast.stdout.splitlines()), 7)
        status = json.loads(ainode("status", "--json").stdout)
        self.assertEqual([device["name"] for device in status["devices"]], ["cpu", "cuda:0"])
        self.assertEqual(status["pools"][-1]["device"], "cpu")
        self.assertIn("cuda:0 cannot start: CUDA cannot open", status["pools"][-1]["message"])
        libraries = self.succeed("ldd", top / "libexec/ainode-worker-cuda").stdout
        self.assertRegex(libraries, r"libtorch_cpu.so => .*/cuda/torch/lib/")
        self.assertNotIn("toolchain", libraries)

    def test_the_wheel_works_beside_pypis_torch_and_gives_it_to_the_cuda_worker(self):
        wheel = self.succeed(ROOT / "bin/wheel", DESTDIR=str(self.folder)).stdout.strip()
        site = self.folder / "site"
        self.succeed(
            sys.executable,
            "-m",
            "pip",
            "install",
            "--no-compile",
            "--target",
            site,
            wheel,
            "pandas",
        )
        variables = {
            "AINODE_HOME": str(self.folder / "home"),
            "AINODE_ADDRESS": "",
            "CUDA_VISIBLE_DEVICES": "0",
            "LD_LIBRARY_PATH": str(ROOT / "build/release/tests/fake_gpu"),
            "PYTHONPATH": str(site),
        }

        def ainode(*arguments):
            return self.succeed(sys.executable, "-m", "ainode", *arguments, **variables)

        self.addCleanup(ainode, "stop")
        self.assertIn("its extra [cuda]", ainode("status").stderr)
        ainode("stop")

        # As the extra would install them, without the download.
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
            "optional-dependencies"
        ]
        (torch,) = extras["cuda"]
        for name in ["torch", "nvidia", torch.replace("==", "-") + ".dist-info"]:
            (site / name).symlink_to((SITE_PACKAGES / name).resolve(strict=True))
        code = """import torch, ainode
print(len(ainode.forecast_values(torch.arange(9.0), horizon=2, model="chronos-bolt-tiny")))
print(torch.__version__.partition("+")[0], ainode.pools()["message"].iloc[-1])"""
        count, rest = self.succeed(sys.executable, "-c", code, **variables).stdout.splitlines()
        self.assertEqual(count, "2")
        self.assertIn("cuda:0 cannot start: CUDA cannot open", rest)
        self.assertNotIn(f"libtorch {rest.split()[0]}", ainode("--version").stdout)


if __name__ == "__main__":
    unittest.main()
