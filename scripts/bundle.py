"""bundle.py BUILD ENVIRONMENT PREFIX: adds the libraries and the licences to an installation."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

Package = dict[str, Any]  # conda's record of an installed package.

# These are compiled into the program, so no library file leads to their licences.
COMPILED_IN = (
    "cli11",
    "cuda-cccl_linux-64",
    "cuda-cudart-static_linux-64",
    "libboost-headers",
    "nlohmann_json",
    "tomlplusplus",
    "xxhash",
)

# glibc must be the machine's own, or the NVIDIA driver does not load.
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so\.\d")


def needed_libraries(program: Path) -> list[str]:
    names = re.findall(r"(\S+) => ", subprocess.check_output(["ldd", program], text=True))
    return [name for name in names if not GLIBC.fullmatch(name)]


def copy_licence(package: Package, folder: Path) -> None:
    """With the version and the build, by which the source can be found."""
    texts = Path(package["extracted_package_dir"]) / "info/licenses"
    parts = ["conda-forge package: {name} {version} {build}\nLicence: {license}".format(**package)]
    parts += [path.read_text("latin-1") for path in sorted(texts.rglob("*")) if path.is_file()]
    (folder / package["name"]).write_text("\n\n".join(parts), "latin-1")


def bundle(build: Path, environment: Path, prefix: Path) -> None:
    packages = [json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json")]
    owners = {file: package for package in packages for file in package["files"]}
    libraries, licences = prefix / "lib/grotto", prefix / "share/doc/grotto/licences"
    libraries.mkdir(parents=True)
    shutil.copytree("/usr/share/common-licenses", licences / "common-licenses")

    for name in needed_libraries(build / "bin/grotto"):
        subprocess.check_call(["strip", "-o", libraries / name, environment / "lib" / name])
        copy_licence(owners[f"lib/{name}"], licences)
    for name in COMPILED_IN:
        copy_licence(next(package for package in packages if package["name"] == name), licences)
    shutil.copy(next(environment.glob("share/licenses/libstdc++/*")), licences / "gcc-exception")
    notice, end, _ = (build / "blst/include/blst.h").read_text().partition("*/\n")
    (licences / "blst").write_text(notice + end)


if __name__ == "__main__":
    bundle(*map(Path, sys.argv[1:]))
