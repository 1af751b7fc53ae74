"""Installs micromamba from conda-forge, on a machine that has no conda installer.

Usage: install_micromamba.py PREFIX PACKAGE_CACHE
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, package_cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        ["micromamba"],
        gateway=rattler.Gateway(cache_dir=package_cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=package_cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
