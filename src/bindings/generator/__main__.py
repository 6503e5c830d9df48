"""Writes the routines of the C, Fortran and raw Python interfaces, from src/bindings/routines.toml."""

import argparse
import sys

import c
import fortran
import python
from description import DescriptionError, parse
from text import BINDINGS, COMMAND, ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    only_checks = parser.parse_args().check

    description = BINDINGS / "routines.toml"
    try:
        routines = parse(description.read_text("utf-8"))
    except DescriptionError as error:
        sys.exit(f"{description.relative_to(ROOT)}: {error}")

    files = c.files(routines) | fortran.files(routines) | python.files(routines)
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    if only_checks and stale:
        names = "".join(f"  {path.relative_to(ROOT)}\n" for path in stale)
        sys.exit(f"These generated files are stale:\n{names}To write them again, run: {COMMAND}")
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        path.write_text(files[path], "utf-8")
        print("Wrote", path.relative_to(ROOT))


if __name__ == "__main__":
    main()
