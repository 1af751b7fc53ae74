"""Starts the programs of the kit, on the machine's GPU or on a simulated one."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpu_inputs import Workload


class RunError(Exception):
    """One measurement failed. The others can go on."""


@dataclass(frozen=True)
class Rig:
    # Laid out as an installation is, with the benchmark's own programs in libexec/.
    kit: Path
    scratch: Path
    # The program in libexec/ that is the GPU's worker.
    worker: str
    # The time.monotonic() after which nothing may run.
    deadline: float
    variables: dict[str, str] = field(default_factory=dict)

    def with_variables(self, **more: str) -> "Rig":
        return Rig(self.kit, self.scratch, self.worker, self.deadline, self.variables | more)

    def on_fake_gpu(self, worker: str) -> "Rig":
        fake = {
            "LD_LIBRARY_PATH": str(self.kit / "tests/fake_gpu"),
            "FAKE_GPUS": str(self.scratch / "gpus"),
            "CUDA_VISIBLE_DEVICES": "0",
        }
        return Rig(self.kit, self.scratch, worker, self.deadline, fake)

    def _run(self, *command: str | Path, text: str = "", seconds: float | None = None) -> str:
        seconds = seconds or self.deadline - time.monotonic()
        if seconds <= 0:
            raise RunError("the time was up")
        try:
            done = subprocess.run(
                command,
                input=text,
                env=os.environ | {"AINODE_ADDRESS": ""} | self.variables,
                capture_output=True,
                text=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise RunError("the time was up") from None
        if done.returncode != 0:
            raise RunError(f"exit status {done.returncode}\n{done.stderr[-2000:].strip()}")
        return done.stdout

    def drive(self, command: str, **request: Any) -> Any:
        text = json.dumps({"command": command, **request})
        return json.loads(self._run(self.kit / "libexec/gpu-driver", text=text))

    def time_worker(
        self, model: Path, workloads: list[Workload], seconds: float, **pool: str | int
    ) -> Any:
        return self.drive(
            "worker",
            program=str(self.kit / "libexec" / self.worker),
            model=str(model),
            workloads=[workload.describe(seconds) for workload in workloads],
            **pool,
        )

    def time_node(
        self, model: Path, workloads: list[Workload], seconds: float, precision: str
    ) -> Any:
        """With a pool that has default settings, but for its precision."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            home = Path(name)
            ainode = self._install_in(home)
            rig = self.with_variables(AINODE_HOME=name)
            rig._run(ainode, "model", "add", "seeded", model)
            pool = f"[[pool]]\nmodel = 'seeded'\nprecision = '{precision}'\ndevice = 'cuda:0'\n"
            (home / "ainode.toml").write_text(pool)
            try:
                rig._run(ainode, "model", "load", "seeded")
                described = [workload.describe(seconds) for workload in workloads]
                measured = rig.drive("node", model="seeded", workloads=described)
                status = json.loads(rig._run(ainode, "status", "--json"))
            finally:
                rig._run(ainode, "stop", seconds=40)
            return measured | {"pool": status["pools"][0]}

    def _install_in(self, folder: Path) -> Path:
        """A node looks for its workers beside itself."""
        for part in ["bin", "libexec"]:
            (folder / part).mkdir()
        for part in ["lib", "cuda"]:
            (folder / part).symlink_to(self.kit / part)
        (folder / "libexec/ainode-worker-cuda").symlink_to(self.kit / "libexec" / self.worker)
        return Path(shutil.copy(self.kit / "bin/ainode", folder / "bin"))
