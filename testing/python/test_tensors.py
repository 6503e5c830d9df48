"""What is peculiar to PyTorch and CuPy."""

import numpy as np
import pytest

import tegula
from support import assert_close, definite
from tegula import lapack


def test_the_negative_bit_counts(torch, rng):
    a = definite(rng, "float64", 1)
    negated = torch.tensor(-1j * a).conj().imag
    assert negated.is_neg()
    assert_close(tegula.eigvalsh(negated).numpy(), a[0])
    with pytest.raises(ValueError, match=r"'a' is .* negated"):
        lapack.norm("one", negated)


def test_an_expanded_tensor_is_not_overwritten(torch):
    column = torch.ones(3, 1, dtype=torch.float64)
    x = tegula.solve(2 * torch.eye(3), column.expand(3, 3), overwrite_b=True)
    assert x.tolist() == [[0.5] * 3] * 3
    assert column.tolist() == [[1]] * 3


def test_a_routine_in_place_drops_no_tangent(torch):
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        dual = torch._make_dual(torch.eye(2), torch.eye(2), level=0)
        with pytest.raises(ValueError, match="'a' has a tangent"):
            lapack.potrf("lower", dual)
        assert tegula.inv(dual.detach()).tolist() == [[1, 0], [0, 1]]


def test_half_precision_becomes_single(torch):
    w = tegula.eigvalsh(torch.eye(2, dtype=torch.bfloat16))
    assert_close(w.numpy(), np.ones(2, np.float32))


def test_a_routine_in_place_drops_no_gradient(torch):
    a = torch.nn.Parameter(4 * torch.eye(2))
    with pytest.raises(ValueError, match="'a' requires a gradient"):
        lapack.potrf("lower", a)
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            assert tegula.cholesky(a).tolist() == [[2, 0], [0, 2]]


def test_autograd_notices_overwriting(torch):
    a, x = 4 * torch.eye(2), torch.ones(2, requires_grad=True)
    total = (a @ x).sum()
    tegula.cholesky(a, overwrite_a=True)
    with pytest.raises(RuntimeError, match="inplace"):
        total.backward()


def test_tensors_that_cannot_be_used(torch):
    with pytest.raises(TypeError, match="'b' is a NumPy array, but 'a' is a PyTorch tensor on cpu"):
        tegula.solve(torch.eye(2), np.ones(2))
    with pytest.raises(TypeError, match="'a' is not a dense tensor"):
        tegula.inv(torch.eye(2).to_sparse())
    with pytest.raises(ValueError, match="'a' is on the device meta"):
        tegula.inv(torch.eye(2, device="meta"))


def test_a_call_waits_for_pytorchs_stream(torch_on_gpu):
    torch = torch_on_gpu
    a, slow = torch.zeros(8, 8, device="cuda"), torch.zeros(8192, 8192, device="cuda")
    assert lapack.norm("max", a) == 0
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(20):
            slow = slow @ slow
        a.fill_(3)
        assert lapack.norm("max", a) == 3


def test_a_call_waits_for_cupys_stream(cupy):
    a, slow = cupy.zeros((8, 8)), cupy.zeros((8192, 8192), "float32")
    assert lapack.norm("max", a) == 0
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(20):
            slow = slow @ slow
        a.fill(3)
        assert lapack.norm("max", a) == 3


def test_copy_goes_between_host_and_device(torch_on_gpu, rng):
    a, back = definite(rng, "float64", 5), np.empty((5, 5))
    on_gpu = torch_on_gpu.empty(5, 5, dtype=torch_on_gpu.float64, device="cuda")
    lapack.copy(a, on_gpu)
    lapack.copy(2 * on_gpu, back)
    assert np.array_equal(back, 2 * a)
