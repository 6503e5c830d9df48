"""The sizes at which calls on tensors change their way. scripts/benchmark-torch measures the effect."""

# Up to this order, a routine gets one matrix as a stack of one, which takes fewer launches.
STACK_OF_ONE = {
    "potrf": 32,
    "potrs": 32,
    "posv": 32,
    "potri": 32,
    "getrf": 32,
    "getrs": 32,
    "gesv": 24,
    "getri": 32,
    "trsm": 0,
    "geqrf": 32,
    "ungqr": 32,
    "gels": 256,
    "gesvd": 64,
    "heevd": 128,
    "hegvd": 128,
}

# An eigenproblem, an SVD or a fit whose matrices are no larger goes to the host.
MOST_BYTES_FOR_THE_HOST = 16 << 10

# From this work, which is count * m * n * min(m, n), a factorization waits, so that Ctrl-C can stop it.
LEAST_WORK_TO_WAIT = 12000**3

# Up to this order, one matrix's condition is screened by its inverse, which takes the fewest launches.
MOST_INVERTED_ORDER = 64

# Up to this order, lu_solve looks for NaN in all of its factors. Beyond it, the diagonal and X tell.
MOST_SCANNED_ORDER = 1024

# tegula.torch.enable() takes a call that reaches one of these pairs of a count and a min(m, n).
ROUTED = {
    "cholesky": [(1, 1024), (16, 512)],
    "lu_factor": [(1, 1024), (8, 256)],
    "solve": [(1, 1024), (8, 256)],
    "inv": [(1, 1024), (8, 256)],
    "qr": [(1, 512), (8, 32)],
    "lstsq": [(1, 512), (8, 256)],
    "eigh": [(1, 128), (8, 64)],
    "svd": [(1, 256), (8, 64)],
}
