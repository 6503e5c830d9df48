"""Copies into an unpacked wheel the licences of the libraries that are bundled or compiled in.

Each comes from the package that has the library: of pip, conda, dpkg or rpm. If one has none, this fails.

Usage: licences.py BUILD_FOLDER WHEEL_FOLDER
"""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

Notices = tuple[str, list[Path]]  # a package's name and its files
HEADERS_ONLY = ["CLI11", "fmt", "nlohmann_json"]


def output_of(*command: str | Path) -> str:
    """Empty if the program is missing or fails."""
    if shutil.which(command[0]) is None:
        return ""
    run = subprocess.run(command, capture_output=True, text=True)
    return run.stdout if run.returncode == 0 else ""


def from_pip(name: str) -> Notices:
    files = metadata.files(name) or []
    return name, [Path(file.locate()) for file in files if file.name.startswith("LICENSE")]


def from_conda(file: Path) -> Notices | None:
    for prefix in file.parents:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text())
            if os.path.relpath(file, prefix) in package["files"]:
                folder = Path(package["extracted_package_dir"], "info/licenses")
                return package["name"], [path for path in folder.rglob("*") if path.is_file()]
    return None


def from_dpkg(file: Path) -> Notices | None:
    # Some packages still list their files under /lib.
    owner = output_of("dpkg-query", "--search", "*" + str(file).removeprefix("/usr")).partition(":")[0]
    if not owner:
        return None
    notice = Path("/usr/share/doc", owner, "copyright")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text())
    return owner, [notice, *filter(Path.exists, map(Path, cited))]


def from_rpm(file: Path) -> Notices | None:
    owner = output_of("rpm", "--query", "--file", "--queryformat", "%{NAME}", file)
    if not owner:
        return None
    return owner, list(map(Path, output_of("rpm", "--query", "--licensefiles", owner).splitlines()))


def notices_of(file: Path) -> Notices:
    if file.name == "libtegula_openblas.so":
        return from_pip("scipy-openblas32")
    return from_conda(file) or from_dpkg(file) or from_rpm(file) or (str(file), [])


def bundled_files(build: Path, wheel: Path) -> list[Path]:
    """Where auditwheel found them. The command needs them all."""
    found = re.findall(r"=> (.*) \(0x", output_of("ldd", build / "bin/tegula"))
    origins = {path.name: path for path in (Path(name).resolve() for name in found)}
    return [origins[re.sub(r"-[0-9a-f]{8}\.", ".", file.name)] for file in (wheel / "tegula.libs").iterdir()]


def compiled_in(build: Path) -> list[Path]:
    """A file of each package of which we use only headers."""
    cache = (build / "CMakeCache.txt").read_text()
    folders = [re.findall(rf"^{name}_DIR:\w+=(.*)", cache, re.MULTILINE)[0] for name in HEADERS_ONLY]
    return [min(Path(folder).glob("*.cmake")).resolve() for folder in folders]


def main(build: Path, wheel: Path) -> None:
    (information,) = wheel.glob("*.dist-info")
    files = bundled_files(build, wheel) + compiled_in(build)
    for name, notices in [from_pip("nanobind"), from_pip("jaxlib"), *map(notices_of, files)]:
        if not notices:
            sys.exit(f"No licence was found for {name}, so it cannot be bundled.")
        folder = information / "licenses/bundled" / name
        folder.mkdir(parents=True, exist_ok=True)
        for notice in notices:
            shutil.copyfile(notice, folder / notice.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
