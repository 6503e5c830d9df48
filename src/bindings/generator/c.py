"""The C interface: the prototypes in tegula.h, and their definitions on top of c/arguments.hpp."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cpp
from description import Argument, Kind, Routine
from text import BINDINGS, ROOT, WIDTH, from_template, listing, notice, paragraph

HEAD = """#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using namespace tegula::c;"""


def files(routines: list[Routine]) -> dict[Path, str]:
    header = from_template("c/tegula.h.in", notice=notice("c/tegula.h.in"), routines=manual(routines))
    source = cpp.source_file(HEAD, "\n\n".join(map(definition, routines)))
    return {ROOT / "include/tegula.h": header, BINDINGS / "c/generated/routines.cpp": source}


@dataclass
class Parameter:
    c_type: str
    value: str = ""  # the C++ routine's argument; a result has none
    preparation: str = ""  # a statement that comes before the call


def parameter(routine: Routine, x: Argument) -> Parameter:
    name, named = x.name, f'"{x.name}", {x.name}'
    match x.kind:
        case Kind.MATRIX | Kind.COLUMNS | Kind.VECTOR:
            if x.absence == "empty_if_absent":
                value = f"arguments.matrix_or_empty<{cpp.entry_type(x)}>({named})"
                return Parameter("const tegula_matrix*", value)
            if x.absence == "optional":
                value = f'arguments.{cpp.accessor(x)}("{name}", arguments.at({named}))'
                return Parameter("const tegula_matrix*", value)
            return Parameter("tegula_matrix", f"arguments.{cpp.accessor(x)}({named})")
        case Kind.PIVOTS:
            c_type = "int64_t*" if x.is_written else "const int64_t*"
            return Parameter(c_type, f"pivots_of({routine.first_matrix.name}, {name})")
        case Kind.SCALAR:
            if x.entries == "real":
                return Parameter("double", f"static_cast<Real<T>>({name})")
            return Parameter("const void*", f"arguments.scalar<T>({named})")
        case Kind.INDEX:
            return Parameter("int64_t", name)
        case Kind.FLAG:
            if x.flag == "Pencil":  # it has the same number in C++, where the routine checks it
                return Parameter("int", f"Pencil{{{name}}}")
            return Parameter("int", f"arguments.{x.flag.lower()}({named})")
        case Kind.OPTION:
            return Parameter("const double*", f"unless_null({name})")
        case Kind.EIGEN_OPTIONS:
            preparation = f"const EigenOptions chosen = arguments.eigen_options({name});"
            return Parameter("const tegula_eigen_options*", "chosen", preparation)
        case Kind.NUMBER:
            return Parameter("double*", preparation=f"arguments.require({named});")
        case Kind.COUNT:
            return Parameter("int64_t*", preparation=f"if ({name} != nullptr) *{name} = 0;")
        case Kind.REFINEMENT:
            return Parameter("tegula_refinement*")


def signature(routine: Routine, tail: str) -> str:
    parameters = [f"{parameter(routine, x).c_type} {x.name}" for x in routine.parameters]
    return listing(f"tegula_status tegula_{routine.name}(", parameters, tail)


def definition(routine: Routine) -> str:
    first = routine.first_matrix.name
    # The result is prepared first, so that it is set even if an option is refused.
    preparations = [parameter(routine, x).preparation for x in reversed(routine.parameters)]
    if routine.fixed_precisions == {"double"}:
        preparations.insert(0, f'arguments.require_double<T>("{first}");')
    is_short = " && ".join(f"{x.name} == nullptr" for x in routine.optional_arrays)
    reporting = ("report(", f", {routine.result.name})") if routine.result else ("", "")
    body = "[&]<class T>(const Arguments& arguments, T) {"
    lines = [
        signature(routine, ") {"),
        f'  return typed("{routine.name}", "{first}", {first}, {body}',
        *(f"    {statement}" for statement in preparations if statement),
        *cpp.return_call(routine, lambda x: parameter(routine, x).value, is_short, *reporting),
        "  });",
        "}",
    ]
    return "\n".join(lines)


def manual(routines: list[Routine]) -> str:
    """Return the documented prototypes, family by family."""
    parts = []
    for family_doc, members in groupby(routines, lambda routine: routine.family_doc):
        parts.append(comment("-" * (WIDTH - len("/*  */")), family_doc))
        parts += [f"{comment(member.doc, roles(member))}\n{signature(member, ');')}" for member in members]
    return "\n\n".join(parts)


def roles(routine: Routine) -> str:
    """Return what the types in a prototype do not show."""
    parameters = routine.parameters
    groups = {
        "Written": [x for x in parameters if x.is_written or x is routine.result],
        "Vectors": [x for x in parameters if x.kind == Kind.VECTOR],
        "Real": [x for x in parameters if x.entries == "real" and x.kind != Kind.SCALAR],
        "Single precision": [x for x in parameters if x.entries == "single"],
        "Double precision": [x for x in parameters if x.entries == "double"],
        "May be NULL": [x for x in parameters if x.may_be_left_out and x.kind != Kind.FLAG],
    }
    return " ".join(f"{role}: {', '.join(x.name for x in group)}." for role, group in groups.items() if group)


def comment(*paragraphs: str) -> str:
    text = "\n".join(paragraph(text, " * ", WIDTH - len(" */")) for text in paragraphs if text)
    return f"/*{text.removeprefix(' *')} */"
