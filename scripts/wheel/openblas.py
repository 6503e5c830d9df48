"""Makes the wheel's BLAS from scipy-openblas32: FOLDER/lib/libtegula_openblas.so, and FOLDER/headers.

SciPy's wheel may hold the very same file. Under its own SONAME the loader would share the two, and Tegula
would change SciPy's count of threads. And without the prefix scipy_ it is the usual OpenBLAS to our code.

Usage: openblas.py FOLDER
"""

import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

PREFIX = "scipy_"


def main(folder: Path) -> None:
    package = metadata.distribution("scipy-openblas32")
    stamp = folder / package.version
    if stamp.exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "lib").mkdir(parents=True)
    (folder / "headers").mkdir()

    source = Path(str(package.locate_file("scipy_openblas32")))
    for header in (source / "include").iterdir():
        (folder / "headers" / header.name).write_text(header.read_text().replace(PREFIX, ""))

    library = folder / "lib/libtegula_openblas.so"
    shutil.copy(source / "lib/libscipy_openblas.so", library)
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True).split()
    names = folder / "names"
    names.write_text(
        "".join(f"{old} {old.removeprefix(PREFIX)}\n" for old in symbols if old.startswith(PREFIX))
    )
    subprocess.run(["patchelf", "--rename-dynamic-symbols", names, library], check=True)
    subprocess.run(["patchelf", "--set-soname", library.name, library], check=True)
    stamp.touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
