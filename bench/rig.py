"""What the comparisons of one model share: its nodes and its workloads."""

import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import exports
import random_checkpoints
from node import Node, running_node
from workloads import Run, Workload

PRECISIONS = ["float32", "bfloat16", "int8"]


def pool_section(model: str, precision: str) -> str:
    return f"[[pool]]\nmodel = '{model}'\nprecision = '{precision}'\n"


@dataclass
class Rig:
    ainode: Path
    model: str
    data: Path
    exports: Path
    max_isa: str | None
    # By name. It has them all, since a peer may be tuned on one that is not to be timed.
    workloads: dict[str, Workload]
    wanted_workloads: list[str]
    wanted_precisions: list[str]
    # Stops the nodes.
    stack: ExitStack
    _nodes: dict[tuple[str, int | None], Node] = field(default_factory=dict)
    _exact: dict[str, Run] = field(default_factory=dict)

    @cached_property
    def checkpoint(self) -> Path | None:
        """None for a built-in model."""
        write = random_checkpoints.WRITERS.get(self.model)
        return exports.made_once(self.exports / self.model, write) if write else None

    def _is_offered(self, precision: str) -> bool:
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
            built_in = self.model.removesuffix(random_checkpoints.SUFFIX)
            print(pool_section(built_in, precision), file=file, flush=True)
            command = [str(self.ainode), "config", "check", "--config", file.name]
            check = subprocess.run(command, capture_output=True, text=True)
        if check.returncode != 0:
            print("Left out:", check.stderr.strip())
        return check.returncode == 0

    @cached_property
    def offered_precisions(self) -> list[str]:
        """Those that the model and this processor allow."""
        return list(filter(self._is_offered, PRECISIONS))

    def precisions(self, *among: str) -> list[str]:
        """Those to be timed, of the given ones or of all."""
        offered = [each for each in self.offered_precisions if each in (among or PRECISIONS)]
        return [each for each in offered if each in self.wanted_precisions]

    def timed(self, *among: str) -> list[Workload]:
        """The workloads to be timed, of the named ones or of all."""
        names = among or self.workloads
        return [self.workloads[name] for name in names if name in self.wanted_workloads]

    def node(self, precision: str, only_core: int | None = None) -> Node:
        """The first call starts it, and waits until it is warm."""
        if (precision, only_core) not in self._nodes:
            config = pool_section(self.model, precision)
            if only_core is not None:
                config += f"[[device]]\nname = 'cpu:0'\ncores = '{only_core}'\n"
            running = running_node(self.ainode, self.model, config, self.checkpoint)
            node = self.stack.enter_context(running)
            node.command("model", "load", self.model)
            self._nodes[precision, only_core] = node
        return self._nodes[precision, only_core]

    def exact(self, workload: Workload) -> Run:
        """ainode's forecasts in float32, by which each side's are judged."""
        key = repr(workload)
        if key not in self._exact:
            self._exact[key] = self.node("float32").run(workload)
        return self._exact[key]
