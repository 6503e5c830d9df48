"""Derivatives of tensors: in both modes, of second order, and under torch.func."""

import numpy as np
import pytest

import tegula
from support import general
from torch_cases import CASES, inputs_of, results_of

torch = pytest.importorskip("torch", reason="PyTorch is not installed")

# PyTorch's first use of forward mode calls its own deprecated torch.jit.script.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")


def variables(inputs):
    return tuple(x.requires_grad_() for x in inputs)


@pytest.mark.parametrize("name", CASES)
def test_gradcheck(tensor, rng, name):
    for dtype, leading in ("float64", ()), ("complex128", (2,)):
        inputs = variables(inputs_of(name, tensor, rng, dtype, leading))
        torch.autograd.gradcheck(CASES[name], inputs, check_forward_ad=True, fast_mode=bool(leading))


@pytest.mark.parametrize("name", CASES)
def test_gradgradcheck(tensor, rng, name):
    inputs = variables(inputs_of(name, tensor, rng, "complex128"))
    torch.autograd.gradgradcheck(CASES[name], inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("name", CASES)
def test_all_orders_of_the_two_modes_give_one_hessian(tensor, rng, name):
    inputs, func = inputs_of(name, tensor, rng, "float64"), torch.func
    directions = [tensor(general(rng, "float64", 2, *x.shape)) for x in inputs]

    def loss(t):
        moved = (x + t[0] * d[0] + t[1] * d[1] for x, d in zip(inputs, directions, strict=True))
        return sum(x.sin().sum() for x in results_of(CASES[name], *moved))

    zero = tensor(np.zeros(2))
    expected = torch.autograd.functional.hessian(loss, zero)
    assert expected.all()
    for outer, inner in (func.jacrev, func.jacrev), (func.jacfwd, func.jacfwd), (func.jacrev, func.jacfwd):
        torch.testing.assert_close(outer(inner(loss))(zero), expected)


def test_gradients_where_the_factors_have_none(tensor):
    repeated, singular = np.eye(4, 3, dtype=complex), np.array([[1, 2, 3], [2, 4, 6], [1, 0, 1j]])
    for function, a in [
        (tegula.pinv, repeated),
        (tegula.pinvh, repeated[:3]),
        (tegula.polar, repeated),
        (tegula.det, singular),
        (tegula.det, 0 * singular),
    ]:
        torch.autograd.gradcheck(function, variables([tensor(a)]), check_forward_ad=True)


def test_broadcast_operands_and_promoted_types(tensor, rng):
    (a,) = variables(inputs_of("inv", tensor, rng, "float64", (2, 1)))
    (b,) = variables(inputs_of("inv", tensor, rng, "complex128", (3,)))
    for function in tegula.solve, tegula.eigvalsh, lambda a, b: tegula.lstsq(a[..., :2], b)[:2]:
        torch.autograd.gradcheck(function, (a, b), fast_mode=True)


def test_an_interval_whose_indices_differ_between_members(tensor, rng):
    a = tensor(general(rng, "float64", 2, 3, 3) / 8 + [np.diag([0, 2, 4]), np.diag([2, 4, 6])])
    torch.autograd.gradcheck(lambda a: tegula.eigh(a, subset_by_value=(1, 5)), variables([a]))
    for eigvals_only in False, True:
        found, expected = (
            results_of(
                lambda a, only=eigvals_only: tegula.eigh(a, subset_by_value=(1, 5), eigvals_only=only), x
            )
            for x in (a, a.detach())
        )
        torch.testing.assert_close([*map(abs, found)], [*map(abs, expected)])


def gradient(function, a):
    (a,) = variables([a.clone()])
    return torch.autograd.grad(function((a + a.mT) / 2), a)[0]


def test_repeated_values_are_as_in_torch(tensor):
    a = tensor(np.diag([1.0, 1, 3]))
    for loss in (
        lambda m, a: m.eigh(a)[0].square().sum(),
        lambda m, a: m.eigvalsh(a).square().sum(),
        lambda m, a: m.svd(a)[1].square().sum(),
    ):
        torch.testing.assert_close(gradient(lambda a, loss=loss: loss(tegula, a), a), 2 * a)
    for module in tegula, torch.linalg:
        assert not gradient(lambda a, m=module: m.eigh(a)[1].sin().sum(), a).isfinite().all()


def test_repeated_eigenvalues_outside_a_subset_do_no_harm(tensor):
    a = variables([tensor(np.diag([0.0, 0, 3]))])
    torch.autograd.gradcheck(lambda a: tegula.eigh(a, subset_by_index=(2, 2)), a)


def test_the_raw_qr_has_no_derivative(tensor):
    (a,) = variables([tensor(np.eye(2))])
    with pytest.raises(NotImplementedError, match="'raw'"):
        tegula.qr(a, mode="raw")[1].sum().backward()
    with pytest.raises(NotImplementedError, match="'raw'"):
        torch.func.jacfwd(lambda a: tegula.qr(a, mode="raw")[1])(a)


def test_a_variable_is_not_overwritten_and_a_result_may_be(tensor):
    (a,) = variables([tensor(4 * np.eye(2))])
    for x in (
        tegula.inv(a, overwrite_a=True),
        tegula.solve(a, a, overwrite_b=True, mixed=True),
        *tegula.svd(a),
    ):
        x += 1
    assert a.tolist() == [[4, 0], [0, 4]]


def test_errors_and_warnings_are_those_without_a_gradient(tensor):
    (a,) = variables([tensor(np.array([np.eye(2), np.diag([1, -1e-20])]))])
    with pytest.raises(tegula.LinAlgError, match="matrix 1 of the stack") as caught:
        tegula.cholesky(a)
    assert (caught.value.index, caught.value.info) == ((1,), 2)
    with pytest.warns(tegula.LinAlgWarning, match="matrix 1 of the stack") as warnings:
        tegula.solve(a, [1, 1]).sum().backward()
    assert [warning.filename for warning in warnings] == [__file__]


def test_autocast_does_not_reach_the_derivatives(tensor, rng):
    (a,) = inputs_of("inv", tensor, rng, "float32")
    with torch.autocast(a.device.type, torch.bfloat16):
        found = gradient(lambda a: tegula.inv(a).sum(), a)
    torch.testing.assert_close(found, gradient(lambda a: torch.linalg.inv(a).sum(), a))


def test_a_loss_of_the_phases_of_singular_vectors_is_refused(tensor, rng):
    (a,) = variables(inputs_of("svd", tensor, rng, "complex128"))
    with pytest.raises(RuntimeError, match="depends on it"):
        tegula.svd(a)[0].imag.sum().backward()
