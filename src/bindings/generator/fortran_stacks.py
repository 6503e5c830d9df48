"""The three layers of a Fortran routine on stacks. What is not a stack is passed as for single matrices."""

import fortran_routines as single
from description import ARRAYS, Argument, Kind, Routine
from fortran_routines import D, Handover, Precision, function, precisions_of, typed_scalars

STACKED = ARRAYS | {Kind.PIVOTS}
OUTCOMES = {name: f"integer, intent(inout), optional :: {name}(:)" for name in ("statuses", "info")}


def c_interface(routine: Routine) -> str:
    declarations = {x.name: c_declaration(x) for x in routine.arguments}
    declarations["outcomes"] = "type(c_outcome), intent(inout), optional :: outcomes(*)"
    return single.interface(f"c_{routine.name}_stack", f"tegula_{routine.name}_stack", declarations)


def c_declaration(x: Argument) -> str:
    if x.kind not in STACKED:
        return single.c_declaration(x)
    return f"type(tegula_stack), {'intent(in), optional, target' if x.absence else 'value'} :: {x.name}"


def dummies(x: Argument, p: Precision, rank: int | None) -> dict[str, str]:
    """As for single matrices. `rank` is that of one member of columns, or None for type(tegula_stack)."""
    if x.kind == Kind.EIGEN_OPTIONS:
        return {"index_range": single.dummies(x, p, rank)["index_range"]}
    if x.kind not in STACKED:
        return single.dummies(x, p, rank)
    if rank is None:
        optional = ", optional" if x.absence else ""
        return {x.name: f"type(tegula_stack), intent(in), target{optional} :: {x.name}"}
    return {x.name: single.dummies(x, p, rank)[x.name].removesuffix(")") + ", :)"}


def handover_to_c(routine: Routine, x: Argument, p: Precision) -> Handover:
    name, first = x.name, routine.first_matrix.name
    if x.kind in STACKED:
        return Handover([name])
    if x.kind == Kind.EIGEN_OPTIONS:
        check = f'choose_stack_eigenvalues("{routine.name}", {first}, index_range, {name})'
        return Handover([name], local=f"type(c_eigen_options) :: {name}", check=check)
    if x in typed_scalars(routine)[:1]:
        check = f'check_stack_scalars("{routine.name}", "{name}", {p.code}, "{first}", {first})'
        return Handover([f"c_loc({name})"], check=check)
    return single.handover_to_c(routine, x, p)


def handover_to_stacks(routine: Routine, x: Argument, p: Precision) -> Handover:
    name, wide, stack = x.name, f"wide_{x.name}", f"{x.name}_stack"
    if x.kind == Kind.PIVOTS:
        return Handover(
            [f"tegula_stack_of({wide})"],
            local=f"integer(c_int64_t), allocatable, target :: {wide}(:, :)",
            before=f"allocate ({wide}, source=int({name}, c_int64_t))",
            after=[f"if (status >= 0) {name} = int({wide})"] if x.is_written else [],
        )
    if x.kind in ARRAYS:
        if not x.absence:
            return Handover([f"tegula_stack_of({name})"])
        before = f"if (present({name})) {stack} = tegula_stack_of({name})"
        return Handover([stack], local=f"type(tegula_stack), allocatable :: {stack}", before=before)
    if x.kind == Kind.EIGEN_OPTIONS:
        return Handover(["index_range"])
    return single.handover_to_views(routine, x, p)


def functions_on_stacks(routine: Routine) -> list[str]:
    outcomes = Handover(
        ["outcomes"],
        local="type(c_outcome), allocatable :: outcomes(:)",
        check=f'make_outcomes("{routine.name}", {routine.first_matrix.name}, statuses, info, outcomes)',
        after=["if (status >= 0) call read_outcomes(outcomes, statuses, info)"],
    )

    def of_type(p: Precision, suffix: str) -> str:
        declared = [dummies(x, p if x.kind == Kind.SCALAR else D, None) for x in routine.arguments]
        handovers = [handover_to_c(routine, x, p) for x in routine.arguments]
        name = f"{routine.name}_stack"
        return function(f"{name}__{suffix}", [*declared, OUTCOMES], f"c_{name}", [*handovers, outcomes])

    if typed_scalars(routine):
        return [of_type(p, f"view_{p.letter}") for p in precisions_of(routine)]
    return [of_type(D, "view")]


def functions_on_arrays(routine: Routine) -> list[str]:
    def of_type(p: Precision, rank: int) -> str:
        declared = [*(dummies(x, p, rank) for x in routine.arguments), OUTCOMES]
        handovers = [*(handover_to_stacks(routine, x, p) for x in routine.arguments), Handover([*OUTCOMES])]
        name = f"{routine.name}_stack"
        return function(f"{name}__{p.letter}{rank + 1}", declared, f"tegula_{name}", handovers)

    ranks = [1, 2] if any(x.kind == Kind.COLUMNS for x in routine.arguments) else [2]
    return [of_type(p, rank) for p in precisions_of(routine) for rank in ranks]
