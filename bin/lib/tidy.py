"""Runs clang-tidy for bin/lint: tidy.py BUILD JOBS [COMPILER OPTION...].

Each line of standard input has a source file, and a marker to create if that passes. Most of
clang-tidy's time goes on headers, so the files of a folder that are compiled together are joined
and checked as one. Each is also parsed alone, which shows an include that only the others supply.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Compilation:
    """What the sources of one folder have in common."""

    folder: Path
    # Of the unity build's files, or the source itself if it is compiled alone.
    batch: Path
    options: tuple[str, ...]


def read_compilations(build: Path) -> dict[Path, Compilation]:
    """Also writes a command for each source to by_file/, for editors."""
    compilations = {}
    commands = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        names = re.findall(r'^#include "(.+)"', file.read_text(), re.M) if is_unity else [str(file)]
        words = shlex.split(entry["command"])
        options = tuple(words[1 : words.index("-o")])
        for name in names:
            source = Path(name)
            compilations[source] = Compilation(
                source.parent, file.parent if is_unity else source, options
            )
            command = entry["command"].replace(str(file), name)
            commands.append(entry | {"file": name, "command": command})
    (build / "by_file").mkdir(exist_ok=True)
    (build / "by_file/compile_commands.json").write_text(json.dumps(commands, indent=1))
    return compilations


def join(sources: list[Path]) -> tuple[str, list[str]]:
    """The joined text, and for each of its lines the FILE:LINE that it came from."""
    lines, origins = [], []
    included: set[str] = set()
    for source in sources:
        own = source.read_text().split("\n")
        lines += ["" if line in included else line for line in own]
        origins += [f"{source}:{number + 1}" for number in range(len(own))]
        included.update(line for line in own if line.startswith("#include"))
    return "\n".join(lines), origins


def run(*command: str | Path) -> str:
    """Returns what it says if it fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}\n" if done.returncode else ""


def check(sources: list[Path], options: list[str]) -> str:
    """Returns the findings."""
    if len(sources) == 1:
        return run("clang-tidy", "--quiet", sources[0], "--", *options)
    alone = run("clang", "--no-default-config", "-fsyntax-only", "-w", *options, *sources)
    text, origins = join(sources)
    # It seems to lie beside its sources, and so gets their .clang-tidy.
    shown = str(sources[0].with_stem("joined"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "joined.cc").write_text(text)
        entry = {"type": "file", "name": shown, "external-contents": f"{folder}/joined.cc"}
        overlay = Path(folder, "overlay.json")
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [entry]})
        )
        found = run("clang-tidy", "--quiet", f"--vfsoverlay={overlay}", shown, "--", *options)
    return alone + re.sub(rf"{re.escape(shown)}:(\d+)", lambda at: origins[int(at[1]) - 1], found)


def main() -> None:
    build, jobs, *more_options = sys.argv[1:]
    markers = {Path(name).resolve(): Path(marker) for name, marker in map(shlex.split, sys.stdin)}
    compilations = read_compilations(Path(build))
    groups: dict[Compilation, list[Path]] = {}
    for source in markers:
        groups.setdefault(compilations[source], []).append(source)

    def passes(compilation: Compilation) -> bool:
        findings = check(groups[compilation], [*compilation.options, *more_options])
        print(findings, end="", flush=True)
        for source in [] if findings else groups[compilation]:
            markers[source].touch()
        return not findings

    with ThreadPoolExecutor(int(jobs)) as threads:
        sys.exit(0 if all(list(threads.map(passes, groups))) else 1)


if __name__ == "__main__":
    main()
