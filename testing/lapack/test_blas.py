"""Level-3 BLAS, trtri and trtrs under NumPy and SciPy, both the system's and PyPI's."""

from preloading import DROP_IN, PROGRAMS, reported, run, served

FORCED = {"TEGULA_BLAS": "1", "TEGULA_TILE": "8"}


def test_products_of_numpy_in_each_layout():
    code = """
        for dtype in 'fdFD':
            a, b = rectangle(37, 19, dtype), rectangle(19, 29, dtype)
            for left in a, np.asfortranarray(a):
                for right in b, np.asfortranarray(b):
                    near(np.dot(left, right), np.einsum('ik,kj', a, b))
            near(a @ a.T, np.einsum('ik,jk', a, a))
            square = problem(19, dtype)
            near(square @ square, np.einsum('ik,kj', square, square))
    """
    update = {"s": "herk", "d": "herk", "c": "gemm", "z": "gemm"}
    expected = [p + routine for p in "sdcz" for routine in (*["gemm"] * 4, update[p], "gemm")]
    assert served(code, **FORCED) == expected


def test_small_products_are_passed_on_unless_the_threshold_is_as_small():
    code = """
        from scipy.linalg import get_blas_funcs
        for dtype in 'fdFD':
            a = problem(20, dtype)
            near(a @ a, np.einsum('ik,kj', a, a))
            near(get_blas_funcs('gemm', [a])(2, a, a, 3, a), 2 * np.einsum('ik,kj', a, a) + 3 * a)
    """
    assert served(code, TEGULA_BLAS="1") == []
    assert len(served(code, TEGULA_BLAS="1", TEGULA_THRESHOLD="20")) == 8


def test_scipys_blas_in_each_precision():
    code = """
        from scipy.linalg import get_blas_funcs
        times = lambda x, y: np.einsum('ik,kj', x, y)
        for dtype in 'fdFD':
            a, b = problem(37, dtype) * (1 + 0.5j if dtype in 'FD' else 1), rectangle(37, 19, dtype)
            symm, syr2k, trmm, trsm = get_blas_funcs(['symm', 'syr2k', 'trmm', 'trsm'], [a])
            near(symm(2, a, b, 1, b), 2 * times(np.triu(a) + np.triu(a, 1).T, b) + b)
            p = times(b, b.conj().T)
            near(np.triu(syr2k(1, b, b.conj(), 0, np.full_like(a, np.nan))), np.triu(p + p.T))
            near(trmm(1, a, b, lower=True), times(np.tril(a), b))
            near(times(np.triu(a).conj().T, trsm(1, a, b, trans_a=2)), b)
    """
    rows = reported(run(code, TEGULA_REPORT="1", **FORCED))
    for name in (p + routine for p in "sdcz" for routine in ("symm", "syr2k", "trmm", "trsm")):
        assert rows[name, "served: a tile size is set"] == (1, "37")


def test_triangular_inverses_keep_nan_where_lapack_does_and_zeros_are_found():
    code = """
        from scipy.linalg import lapack
        a = np.tril(problem(37, 'd'))
        a[1, 0] = np.nan
        inverse, info = lapack.dtrtri(a, lower=True)
        assert info == 0 and np.isnan(inverse[1, 0])
        near(inverse[2:, 2:] @ a[2:, 2:], np.eye(35))
        a[5, 5] = 0
        assert lapack.dtrtri(a, lower=True)[1] == lapack.dtrtrs(a, a, lower=True)[1] == 6
    """
    assert served(code, TEGULA_TILE="8") == ["dtrsm"]


def test_the_products_within_lapack_stay_its_own():
    code = "np.linalg.eig(np.random.default_rng(1).standard_normal((200, 200)))"
    assert not {"dgemm", "dtrmm"} & set(served(code, **FORCED))


def test_blas_can_be_left_alone():
    rows = reported(run("exercise(20, 'd')", TEGULA_REPORT="1", TEGULA_TILE="8", TEGULA_BLAS="0"))
    assert {outcome for routine, outcome in rows if "gemm" in routine} == {"passed on: TEGULA_BLAS=0"}


def test_threads_multiply_at_once():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        a = problem(70, 'd')
        for i, product in enumerate(ThreadPoolExecutor(4).map(lambda i: (a + i) @ a, range(16))):
            near(product / 50, np.einsum('ik,kj', a + i, a) / 50)
    """
    assert served(code, TEGULA_BLAS="1", TEGULA_THRESHOLD="70") == ["dgemm"] * 16


def test_a_product_is_right_or_all_nan_wherever_memory_runs_out():
    code = """
        import ctypes
        from scipy.linalg import blas
        fail_allocation = ctypes.CDLL(None).fail_allocation
        a = np.asfortranarray(problem(19, 'D'))
        for routine, may_spoil in [
            (lambda: blas.zgemm(1, a, a), False),
            (lambda: blas.zgemm(1, a, a, 1, a), True),
            (lambda: blas.zsyrk(1, a, 1, a), False),
        ]:
            expected = routine()
            fail_allocation(10**9)
            routine()
            total = 10**9 - fail_allocation(0)
            spoilt = []
            for number in range(1, total, total // 30 + 1):
                fail_allocation(number)
                found = routine()
                fail_allocation(0)
                spoilt.append(np.isnan(found).all())
                if not spoilt[-1]:
                    near(found, expected)
            assert any(spoilt) == may_spoil
    """
    preloaded = f"{DROP_IN} {PROGRAMS}/failing_memory.so"
    first, *_ = run(code, LD_PRELOAD=preloaded, TEGULA_VERBOSE="0", **FORCED)
    assert first.startswith("tegula: zgemm is left to the program's own BLAS: out of memory")


def test_with_no_other_blas_every_call_is_served_and_an_illegal_one_is_named():
    code = """
        from ctypes import CDLL, byref, c_double
        a, c = c_double(3), c_double(1)
        for layout, k, alpha in (101, 1, 2), (102, 0, 2), (102, 1, 0), (0, 1, 1):
            CDLL(None).cblas_dgemm(
                layout, 111, 111, 1, 1, k, c_double(alpha), byref(a), 1, byref(a), 1, c_double(2), byref(c), 1
            )
        assert c.value == 80
    """
    *_, last = run(code, prelude="")
    assert last == "tegula: cblas_dgemm has done nothing: an argument is illegal"
