"""The Fortran module, as one plain file that any compiler can take.

A routine has three layers, each of which calls the one before it:
1. an interface to its C function;
2. a function on views, with default integers and optional arguments, unless C's serves as it is;
3. a function on arrays, for each type and rank.
Each function NAME__X, handwritten ones too, becomes a specific of the public generic tegula_NAME.
"""

import re
from dataclasses import asdict
from pathlib import Path

import fortran_routines
import fortran_stacks
from description import Routine
from fortran_routines import PRECISIONS
from text import BINDINGS, from_template, listing, notice, paragraph

HANDWRITTEN = ["runtime", "stream", "views", "stacks", "arguments", "stack_arguments"]
PIVOTS = {"letter": "i", "type": "integer(c_int64_t)", "code": "tegula_int64"}


def files(routines: list[Routine]) -> dict[Path, str]:
    interfaces = [from_template("fortran/c_functions.f90")]
    procedures = [from_template(f"fortran/{name}.f90") for name in HANDWRITTEN]
    for entries in [*map(asdict, PRECISIONS), PIVOTS]:
        procedures.append(from_template("fortran/array_views.f90.in", **entries))
    for routine in routines:
        interfaces.append(fortran_routines.c_interface(routine))
        procedures += fortran_routines.functions_on_views(routine)
        procedures += fortran_routines.functions_on_arrays(routine)
        if routine.takes_stacks:
            interfaces.append(fortran_stacks.c_interface(routine))
            procedures += fortran_stacks.functions_on_stacks(routine)
            procedures += fortran_stacks.functions_on_arrays(routine)
    module = from_template(
        "fortran/tegula.f90.in",
        notice=notice("the files in fortran/"),
        interfaces="\n".join(interfaces),
        generics=generics("".join(interfaces + procedures), routines),
        procedures="\n".join(procedures),
    )
    return {BINDINGS / "fortran/generated/tegula.f90": module}


def generics(source: str, routines: list[Routine]) -> str:
    specifics: dict[str, list[str]] = {}
    for specific, name in re.findall(r"function ((\w+?)__\w+)", source):
        specifics.setdefault(name, []).append(specific)
    comments = {routine.name: paragraph(routine.doc, "  ! ") + "\n" for routine in routines}
    return "\n".join(
        f"{comments.get(name, '')}  public :: tegula_{name}\n  interface tegula_{name}\n"
        f"{listing('    procedure ', members, '', ' &')}\n  end interface\n"
        for name, members in specifics.items()
    )
