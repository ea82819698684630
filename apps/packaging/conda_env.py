"""conda_env.py FOLDER PACKAGE… installs from conda-forge, where there is no conda or mamba."""

import asyncio
import sys

import rattler


async def create(folder: str, packages: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
