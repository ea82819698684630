"""prepare_libraries.py FOLDER readies the libraries of a conda environment for a wheel."""

import json
import shutil
import sys
from pathlib import Path

import lief

SHIPPED = [
    "cli11",
    "eigen",
    "fast_float",
    "fmt",
    "libboost-headers",
    "libgfortran5",
    "libhwy",
    "libopenblas",
    "libutf8proc",
    "nlohmann_json",
    "tbb",
]


def gather_licences(prefix: Path) -> None:
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_text(encoding="utf-8"))
        if record["name"] in SHIPPED:
            target = prefix / "licenses" / record["name"]
            texts = Path(record["extracted_package_dir"], "info", "licenses")
            target.mkdir(parents=True, exist_ok=True)
            (target / "SPDX").write_text(record["license"] + "\n", encoding="utf-8")
            if texts.is_dir():
                shutil.copytree(texts, target, dirs_exist_ok=True)


def drop_half_precision(path: Path) -> None:
    """Highway prints 16-bit floats through a libgcc newer than manylinux_2_28's. We print none."""
    library = lief.ELF.parse(path)
    versions = set()
    for symbol in library.dynamic_symbols:
        if symbol.name.startswith(("__extendhf", "__extendbf")) and symbol.symbol_version.value > 1:
            versions.add(symbol.symbol_version.symbol_version_auxiliary.name)
            symbol.binding = lief.ELF.Symbol.BINDING.WEAK
            symbol.symbol_version.as_global()
    for version in versions:
        library.find_version_requirement("libgcc_s.so.1").remove_aux_requirement(version)
    path.unlink()  # it is a hard link into conda's cache
    library.write(str(path))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    gather_licences(folder)
    for highway in folder.glob("lib/libhwy.so.1"):
        drop_half_precision(highway.resolve())
