"""Installs Python and a CPU build of PyTorch from conda-forge into the folder named."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

PACKAGES = ["python 3.11.*", "pytorch ==2.8.0 cpu*", "torchaudio ==2.8.0 cpu*", "numpy ==2.2.6"]


async def install(prefix: Path, downloads: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=machine)
    await rattler.install(
        records, target_prefix=prefix, cache_dir=downloads, show_progress=sys.stderr.isatty()
    )


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
    # An ordinary exit can crash, since rattler's threads outlive the interpreter.
    os._exit(0)
