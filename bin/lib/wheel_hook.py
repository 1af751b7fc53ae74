"""Has hatchling build the programs, and put them inside the Python package."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

GATHER = 'source bin/lib/setup.sh; source bin/lib/package.sh; gather_product "$1"'


class ProgramsHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("ainode has no editable install; see Python in CONTRIBUTING.md")
        build = Path(self.root) / "build"
        build.mkdir(exist_ok=True)
        self.draft = tempfile.mkdtemp(prefix="wheel.", dir=build)
        # pip isolates this build through PYTHONPATH, which would hide the toolchain's own pip.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = ["bash", "-euo", "pipefail", "-c", GATHER, "bash", f"{self.draft}/ainode"]
        if subprocess.run(command, cwd=self.root, env=environment).returncode != 0:
            shutil.rmtree(self.draft)
            raise SystemExit("the programs could not be built; the reason is above")
        build_data["force_include"][f"{self.draft}/ainode"] = "ainode"
        build_data["pure_python"] = False
        # There is no extension module. conf/environment.yml sets the oldest glibc.
        build_data["tag"] = f"py3-none-manylinux_2_28_{platform.machine()}"

    def finalize(self, *_: object) -> None:
        shutil.rmtree(self.draft)
