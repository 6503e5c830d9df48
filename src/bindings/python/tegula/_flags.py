"""The flags of tegula.lapack. Each is the name of an enumerator in C++."""

from typing import Literal

Uplo = Literal["lower", "upper"]
Part = Literal["all", "lower", "upper"]
Op = Literal["none", "transpose", "adjoint"]
Side = Literal["left", "right"]
Diag = Literal["non_unit", "unit"]
Norm = Literal["one", "infinity", "max", "frobenius"]
Pencil = Literal["ax_bx", "abx", "bax"]
Stages = Literal["automatic", "one", "two"]
MixedMethod = Literal["refinement", "gmres", "double_precision"]
