"""Copies the toolchain's libraries that programs load into a package, and lists their licences."""

import argparse
import json
import re
import shutil
import subprocess
from pathlib import Path

# MKL picks among these as it runs, by the processor.
MKL_KERNELS = re.compile(r"libmkl_(vml_\w+|def|mc\d|avx\d*)\.so\.\d+")
NOTICE = "This package holds files of these conda-forge packages, under their own licences.\n\n"
HOLIDAYS_NOTICE = (
    "\nThe tables in share/holidays come from the Python package `holidays`.\n"
    "Its licence, MIT, is in share/holidays/licence.txt.\n"
)


def needed_libraries(toolchain: Path, programs: list[Path]) -> set[Path]:
    listing = subprocess.check_output(["ldd", *programs], text=True, env={"PATH": "/usr/bin:/bin"})
    if "not found" in listing:
        raise SystemExit(f"a library is missing; delete {toolchain} and run this again\n{listing}")
    folder = (toolchain / "lib").resolve()
    found = map(Path, re.findall(r"=> (.+) \(0x", listing))
    names = {path.name for path in found if path.parent.resolve() == folder}
    if any(name.startswith("libmkl_") for name in names):
        names.update(path.name for path in folder.iterdir() if MKL_KERNELS.fullmatch(path.name))
    return {folder / name for name in names}


def describe_owners(toolchain: Path, files: set[Path]) -> str:
    wanted = {str(file.resolve().relative_to(toolchain.resolve())) for file in files}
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
    parser.add_argument("programs", type=Path, nargs="+")
    arguments = parser.parse_args()
    libraries = needed_libraries(arguments.toolchain, arguments.programs)
    for library in libraries:
        shutil.copy(library, arguments.package / "lib")
    owners = describe_owners(arguments.toolchain, libraries | {arguments.toolchain / "bin/duckdb"})
    (arguments.package / "THIRD_PARTY.txt").write_text(NOTICE + owners + HOLIDAYS_NOTICE)


if __name__ == "__main__":
    main()
