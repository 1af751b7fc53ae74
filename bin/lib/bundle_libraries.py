"""Copies the toolchain's libraries that programs load into a package, and lists their licences."""

import argparse
import json
import platform
import re
import subprocess
from pathlib import Path

NOTICE = "This package holds files of these conda-forge packages, under their own licences.\n\n"
OTHERS_NOTICE = (
    "\nlibexec/duckdb is the shell of the Python package `duckdb-cli`, under the MIT licence.\n"
    "\nThe tables in share/holidays come from the Python package `holidays`.\n"
    "Its licence, MIT, is in share/holidays/licence.txt.\n"
)


def needed_libraries(toolchain: Path, programs: list[Path]) -> set[Path]:
    listing = subprocess.check_output(["ldd", *programs], text=True, env={"PATH": "/usr/bin:/bin"})
    if "not found" in listing:
        raise SystemExit(f"a library is missing; delete {toolchain} and run this again\n{listing}")
    found = (Path(path).resolve() for path in re.findall(r"=> (.+) \(0x", listing))
    return {path for path in found if path.is_relative_to(toolchain)}


def copy_libraries(toolchain: Path, libraries: set[Path], programs: list[Path], to: Path) -> None:
    """Stores each library once, stripped, under its own name.

    A wheel cannot hold links. So a file that asks for a library by the name of a link, as libtorch
    asks for OpenBLAS by three, is changed to ask for that one name.
    """

    def patchelf(*arguments: str | Path) -> list[str]:
        return subprocess.check_output([toolchain / "bin/patchelf", *arguments], text=True).split()

    names = {library: patchelf("--print-soname", library)[0] for library in libraries}
    strip = toolchain / f"bin/{platform.machine()}-conda-linux-gnu-strip"
    for library, name in names.items():
        (to / name).unlink(missing_ok=True)
        subprocess.run([strip, "--strip-unneeded", "-o", to / name, library], check=True)
    for file in [*programs, *(to / name for name in names.values())]:
        changes = []
        for needed in patchelf("--print-needed", file):
            name = names.get((toolchain / "lib" / needed).resolve(), needed)
            if name != needed:
                changes += ["--replace-needed", needed, name]
        if changes:
            patchelf(*changes, file)


def describe_owners(toolchain: Path, files: set[Path]) -> str:
    wanted = {str(file.relative_to(toolchain)) for file in files}
    lines = []
    for record in sorted((toolchain / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if wanted.intersection(package["files"]):
            lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
    return "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchain", type=Path)
    parser.add_argument("package", type=Path)
    parser.add_argument("programs", type=Path, nargs="+", help="the package's own copies")
    arguments = parser.parse_args()
    toolchain = arguments.toolchain.resolve()
    libraries = needed_libraries(toolchain, arguments.programs)
    copy_libraries(toolchain, libraries, arguments.programs, arguments.package / "lib")
    owners = describe_owners(toolchain, libraries)
    (arguments.package / "THIRD_PARTY.txt").write_text(NOTICE + owners + OTHERS_NOTICE)


if __name__ == "__main__":
    main()
