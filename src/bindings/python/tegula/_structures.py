"""The structures that SciPy lets a matrix have, and its flags as the routines name them."""

from typing import Literal, get_args

from tegula._flags import Op, Uplo

Structure = Literal[
    "general",
    "gen",
    "positive definite",
    "pos",
    "symmetric",
    "sym",
    "hermitian",
    "her",
    "upper triangular",
    "lower triangular",
    "diagonal",
    "tridiagonal",
    "banded",
]

STRUCTURES = get_args(Structure)
DEFINITE = ("positive definite", "pos")
HERMITIAN = ("hermitian", "her")
SYMMETRIC = ("symmetric", "sym")
TRIANGLES: dict[Structure | None, Uplo] = {
    "upper triangular": "upper",
    "lower triangular": "lower",
    "diagonal": "upper",
}
# How many diagonals count below and above the main one. None stands for all.
BANDS: dict[Structure | None, tuple[int | None, int | None]] = {
    "upper triangular": (0, None),
    "lower triangular": (None, 0),
    "diagonal": (0, 0),
    "tridiagonal": (1, 1),
}
OPS: dict[int | str, Op] = {0: "none", 1: "transpose", 2: "adjoint"}
NAMED_OPS: dict[int | str, Op] = {**OPS, "N": "none", "T": "transpose", "C": "adjoint"}


def uplo_of(lower: bool) -> Uplo:
    return "lower" if lower else "upper"
