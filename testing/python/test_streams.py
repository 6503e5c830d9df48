"""Calls use the stream and the memory of PyTorch or CuPy."""

import itertools

import numpy as np
import pytest

import tegula
from support import assert_close, definite, general, run_python
from tegula import lapack


def test_a_call_follows_pytorchs_stream_and_waits_for_no_other(torch_on_gpu):
    torch = torch_on_gpu
    a, stream = torch.eye(600, device="cuda"), torch.cuda.Stream()
    calls = tegula.cholesky, tegula.inv, tegula.eigvalsh, lambda a: tegula.solve(a, a[0])

    def results():
        with torch.cuda.stream(stream):
            torch.cuda._sleep(10**8)
            a.mul_(4)
            return [call(a).max().item() for call in calls]

    torch.cuda.synchronize()
    results()  # loading a kernel waits for every stream
    torch.cuda._sleep(4 * 10**9)
    assert results() == pytest.approx([4, 1 / 16, 16, 1])
    assert not torch.cuda.default_stream().query()


@pytest.mark.parametrize("in_place", [False, True])
def test_workspaces_come_from_pytorch(torch_on_gpu, in_place):
    torch = torch_on_gpu
    a, w = torch.randn(2000, 2000, device="cuda"), torch.empty(2000, device="cuda")
    tegula.eigvalsh(a)
    tegula.release_memory()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    lapack.heevd("lower", a, w) if in_place else tegula.eigvalsh(a)
    assert torch.cuda.max_memory_allocated() >= before + a.nbytes / 2
    assert torch.cuda.memory_allocated() == before
    assert tegula.statistics().gpu_bytes < a.nbytes / 2


def test_workspaces_come_from_cupys_pool(cupy):
    pool, a = cupy.cuda.MemoryPool(), cupy.ones((2000, 2000))
    tegula.release_memory()
    with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream(non_blocking=True):
        cupy.cuda.Device().synchronize()
        assert float(tegula.eigvalsh(a)[-1]) == pytest.approx(2000)
    assert pool.total_bytes() >= a.nbytes / 2
    assert pool.used_bytes() == 0
    assert tegula.statistics().gpu_bytes < a.nbytes / 2


@pytest.mark.usefixtures("torch_on_gpu")
@pytest.mark.parametrize("overwrite", [False, True])
def test_calls_while_pytorchs_cache_holds_the_whole_card(overwrite):
    output = run_python(f"""
import torch, tegula
a = torch.ones(3000, 3000, dtype=torch.float64, device="cuda") + 3 * torch.eye(3000, device="cuda")
b = a[0].clone()

def fill_the_cache():
    blocks, size = [], 1 << 34
    while size >= 1 << 21:
        try:
            blocks.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        except torch.cuda.OutOfMemoryError:
            size //= 2

for call in lambda a, **kw: tegula.solve(a, b, **kw), lambda a, **kw: tegula.eigh(a, **kw)[0]:
    own = a.clone()
    fill_the_cache()
    print(round(call(own, overwrite_a={overwrite}).cpu().max().item()))
""")
    assert output == "1\n3003\n"


@pytest.mark.usefixtures("torch_on_gpu")
def test_a_problem_whose_workspace_does_not_fit_goes_to_the_workers():
    output = run_python("""
import torch, tegula
a = torch.ones(12000, 12000, dtype=torch.float64, device="cuda")
tegula.eigvalsh(a[:600, :600])
tegula.start()
taken = torch.empty(torch.cuda.mem_get_info()[0] - a.nbytes, dtype=torch.uint8, device="cuda")
print(round(tegula.eigvalsh(a)[-1].item()), tegula.statistics().gpu_bytes)
""")
    assert output == "12000 0\n"


def test_lack_of_room_in_pytorchs_cache_is_its_error_too(torch_on_gpu):
    torch = torch_on_gpu
    a = torch.eye(8000, dtype=torch.float64, device="cuda")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(
        (torch.cuda.memory_reserved() + a.nbytes / 8) / torch.cuda.mem_get_info()[1]
    )
    try:
        with pytest.raises(torch.cuda.OutOfMemoryError) as caught:
            tegula.eigvalsh(a)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert isinstance(caught.value, tegula.OutOfMemory)
    assert tegula.eigvalsh(a[:100, :100]).max().item() == 1


@pytest.mark.parametrize("way", ["queued", "not_as_a_stack", "waiting", "through_workers"])
def test_each_way_into_the_library_gives_results_and_errors(tensor, rng, configure, monkeypatch, way):
    from tegula._torch import tuning

    if way == "not_as_a_stack":
        monkeypatch.setattr(tuning, "STACK_OF_ONE", dict.fromkeys(tuning.STACK_OF_ONE, 0))
    elif way == "waiting":
        monkeypatch.setattr(tuning, "LEAST_WORK_TO_WAIT", 0)
    elif way == "through_workers":
        configure(scheduler="eager")
    a, b, bad = definite(rng, "float64", 5), general(rng, "float64", 5), np.diag([1.0, 1, -1, 1, 1])
    assert_close(tegula.solve(tensor(a), tensor(b)).cpu().numpy(), np.linalg.solve(a, b))
    for call in (
        lambda put: tegula.cholesky(put(bad)),
        lambda put: tegula.eigh(put(a), put(np.stack([a, bad]))),
        lambda put: tegula.svd(put(a * np.nan), check_finite=False),
        lambda put: tegula.lu_solve((put(a), [0, 1, 2, 3, 5]), put(b)),
    ):
        with pytest.raises(ValueError, match=r"definite|NaN|'piv'") as expected:
            call(np.array)
        with pytest.raises(expected.type) as found:
            call(tensor)
        assert (found.value.args, vars(found.value)) == (expected.value.args, vars(expected.value))


def test_the_screen_spares_a_tensor_the_estimate(tensor, rng, dtype, monkeypatch):
    from tegula._torch import systems

    monkeypatch.setattr(systems, "Diagnosis", lambda *_, **__: pytest.fail("there was a sign of trouble"))
    for n, structure in itertools.product((20, 100), ("gen", "pos", "upper triangular")):
        a = tensor(definite(rng, dtype, n))
        tegula.solve(a, a[0], assume_a=structure)
        tegula.inv(a, assume_a=structure)


@pytest.mark.parametrize("structure", ["gen", "pos", "lower triangular"])
@pytest.mark.parametrize("n", [20, 100])
def test_the_screen_misses_no_warning(tensor, rng, dtype, n, structure):
    limits, scales = np.finfo(dtype), np.ones(n)
    scales[n // 3] = np.sqrt(limits.eps / 4)
    for size in 1, limits.max**0.7, limits.tiny**0.6:
        a = tensor((definite(rng, dtype, n) * np.outer(scales, scales) * size).astype(dtype))
        with pytest.warns(tegula.LinAlgWarning):
            tegula.solve(a, a[0], assume_a=structure)
        with pytest.warns(tegula.LinAlgWarning):
            tegula.inv(a, assume_a=structure)
