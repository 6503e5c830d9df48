"""tegula.torch.enable(). Here it takes every size, and on the CPU too."""

import contextlib

import numpy as np
import pytest

import tegula
from support import general
from torch_cases import inputs_of, of_svd, results_of

torch = pytest.importorskip("torch", reason="PyTorch is not installed")

from torch.linalg import eigh as eigh_imported_earlier  # noqa: E402

from tegula._torch import routing, tuning  # noqa: E402
from tegula._torch.queue import Queue  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")

linalg = torch.linalg


@pytest.fixture
def enabled(tensor, monkeypatch):
    """A context, which gives the list of the routines that run in it."""
    run, routines = Queue.run, []

    def recording(self, routine, *args, **kwargs):
        routines.append(routine.__name__)
        run(self, routine, *args, **kwargs)

    monkeypatch.setattr(Queue, "run", recording)
    monkeypatch.setattr(tuning, "ROUTED", {name: [(1, 2)] for name in tuning.ROUTED})

    @contextlib.contextmanager
    def context():
        routines.clear()
        tegula.torch.enable() if tensor(np.ones(1)).is_cuda else routing.install("CPU")
        try:
            yield routines
        finally:
            tegula.torch.disable()

    return context


def hermitian(a):
    return a + a.mH


CALLS = {
    "cholesky": lambda a, b: linalg.cholesky(hermitian(a)),
    "cholesky_ex": lambda a, b: linalg.cholesky_ex(hermitian(a), upper=True),
    "lu_factor": lambda a, b: linalg.lu_factor(a.flip(-2)),
    "lu_factor_ex": lambda a, b: linalg.lu_factor_ex(a[..., :2]),
    "solve": linalg.solve,
    "solve_ex": lambda a, b: linalg.solve_ex(a.mH, b[..., 0], check_errors=True),
    "inv": lambda a, b: linalg.inv(a),
    "inv_ex": lambda a, b: linalg.inv_ex(a.mT),
    "qr": lambda a, b: linalg.qr(a[..., :2]),
    "qr_complete": lambda a, b: linalg.qr(a[..., :2, :], "complete"),
    "qr_r": lambda a, b: linalg.qr(a.detach(), "r"),
    "lstsq": lambda a, b: linalg.lstsq(a[..., :2], b, driver="gels"),
    "lstsq_vector": lambda a, b: linalg.lstsq(a[..., :2], b[..., 0], driver="gels"),
    "lstsq_wide": lambda a, b: linalg.lstsq(a[..., :2, :], b[..., :2, :], driver="gels"),
    "eigh": lambda a, b: eigh_imported_earlier(a, "U"),
    "eigvalsh": lambda a, b: linalg.eigvalsh(a),
    "svd": lambda a, b: linalg.svd(a[..., :2]),
    "svd_thin": lambda a, b: linalg.svd(a[..., :2, :], full_matrices=False),
    "svdvals": lambda a, b: linalg.svdvals(a),
    "pinv": lambda a, b: linalg.pinv(a),
}


def unique(name, results):
    if name in ("svd", "svd_thin"):
        return of_svd(*results)[:2]
    if name == "eigh":
        w, v = results
        return w, v[..., :, None, :] * v[..., None, :, :].conj()
    return results


@pytest.mark.parametrize("leading", [(), (2, 2)])
@pytest.mark.parametrize("name", CALLS)
def test_results_and_gradients_are_those_of_torch(enabled, tensor, rng, dtype, name, leading):
    inputs = inputs_of("solve_gen", tensor, rng, dtype, leading)

    def observed():
        results = results_of(CALLS[name], *inputs)
        forms = type(results), [(x.shape, x.stride(), x.dtype, x.device) for x in results]
        variables = [x.clone().requires_grad_() for x in inputs]
        values = unique(name, results_of(CALLS[name], *variables))
        loss = sum(x.sum().real for x in values if x.requires_grad) + sum(x.sum().real for x in variables)
        return forms, [*unique(name, results), *torch.autograd.grad(loss, variables)]

    expected_forms, expected = observed()
    with enabled() as routines:
        forms, found = observed()
    assert routines
    assert forms == expected_forms
    bound = 100 * float(np.finfo(dtype).eps)
    torch.testing.assert_close(found, expected, rtol=bound, atol=bound)


def outcome(call):
    try:
        return [x.isnan().any().item() if x.is_floating_point() else x.tolist() for x in results_of(call)]
    except RuntimeError as error:
        return type(error), str(error)


def test_errors_are_those_of_torch(enabled, tensor):
    singular, ones = tensor(np.array([np.eye(3), np.diag([1.0, 0, 1])])), tensor(np.ones((2, 3, 3)))
    nan = torch.nan * ones
    calls = [
        lambda: linalg.cholesky(singular),
        lambda: linalg.cholesky_ex(singular).info,
        lambda: linalg.cholesky_ex(singular[1], check_errors=True),
        lambda: linalg.cholesky(ones[..., :2]),
        lambda: linalg.inv(singular),
        lambda: linalg.inv_ex(singular),
        lambda: linalg.inv(ones.long()),
        lambda: linalg.solve(singular, ones),
        lambda: linalg.solve(singular, ones.float()),
        lambda: linalg.solve(singular, ones[:, :2]),
        lambda: linalg.lu_factor(singular),
        lambda: linalg.lu_factor_ex(singular),
        lambda: linalg.lstsq(singular, ones, driver="gels"),
        lambda: linalg.qr(ones, "full"),
        lambda: linalg.eigh(ones, "X"),
        *(lambda f=f: f(nan) for f in (linalg.eigh, linalg.svdvals, linalg.inv, linalg.qr)),
        lambda: linalg.solve(nan, ones),
    ]
    expected = [*map(outcome, calls)]
    with enabled():
        assert [*map(outcome, calls)] == expected


def test_what_is_not_taken_still_works(enabled, tensor, rng):
    a, b = inputs_of("pencil", tensor, rng, "float64", (2,))
    calls = [
        lambda: linalg.inv(a[..., :1, :1]),
        lambda: linalg.inv(a[:0]),
        lambda: linalg.solve(a, b, left=False),
        lambda: linalg.solve(a[0], b),
        lambda: linalg.svd(a[..., :1]),
        lambda: linalg.lstsq(a[..., :1], b),
    ]
    expected = [call() for call in calls]
    with enabled() as routines:
        torch.testing.assert_close([call() for call in calls], expected, rtol=0, atol=0, check_stride=True)
    assert not routines


def test_out(enabled, tensor, rng):
    a, b = inputs_of("pencil", tensor, rng, "float64")
    x, inverse = torch.zeros_like(b), a.new_empty(0)
    with enabled():
        assert linalg.solve(a, b, out=x) is x
        assert linalg.inv(a, out=inverse) is inverse
    torch.testing.assert_close([a @ x, inverse @ b], [b, x])


def test_vmap_and_compile_lead_to_it(enabled, tensor, rng):
    (a,) = inputs_of("inv", tensor, rng, "float64", (2,))
    expected = linalg.eigvalsh(a)
    for function in (
        torch.vmap(linalg.eigvalsh),
        torch.compile(lambda a: linalg.eigvalsh(a), fullgraph=True, backend="aot_eager"),
    ):
        with enabled() as routines:
            torch.testing.assert_close(function(a), expected)
        assert routines == ["heevd"]


def test_disable_restores_torch(enabled, tensor, rng):
    with enabled() as routines:
        routing.install("CUDA")  # a second time changes nothing
        assert tegula.torch.is_enabled()
    linalg.inv(tensor(general(rng, "float64", 3, 3)))
    assert not routines
    assert not tegula.torch.is_enabled()


def test_a_captured_call_stays_with_torch(enabled, tensor):
    a = tensor(4 * np.eye(3))
    if not a.is_cuda:
        pytest.skip("only CUDA has graphs")
    graph = torch.cuda.CUDAGraph()
    linalg.cholesky_ex(a)
    with enabled() as routines, torch.cuda.graph(graph):
        factor, _ = linalg.cholesky_ex(a)
    graph.replay()
    assert not routines
    assert factor.diagonal().tolist() == [2, 2, 2]
