import numpy as np
import pytest

import tegula
from support import DTYPES, Kind
from tegula._libraries import NumPy


@pytest.fixture
def rng():
    return np.random.default_rng(2024)


@pytest.fixture(params=DTYPES)
def dtype(request):
    return np.dtype(request.param)


def require_gpu():
    if (machine := tegula.machine()).backend != "cuda":
        pytest.skip(f"there is no CUDA device: {machine.why_no_gpu}")


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.fixture
def torch_on_gpu(torch):
    require_gpu()
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return torch


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request):
    """Makes a tensor of a NumPy array, on each device in turn."""
    torch = request.getfixturevalue("torch_on_gpu" if request.param == "cuda" else "torch")
    torch.manual_seed(2024)
    return lambda a: torch.tensor(a, device=request.param)


@pytest.fixture
def cupy():
    module = pytest.importorskip("cupy", reason="CuPy is not installed")
    require_gpu()
    return module


@pytest.fixture(params=["numpy", "numpy_as_on_a_gpu", "torch_cpu", "torch_cuda", "cupy"])
def kind(request, monkeypatch):
    """Each kind of array in turn. The second takes the package's paths for GPU arrays, and needs no GPU."""
    if request.param == "numpy_as_on_a_gpu":
        monkeypatch.setattr(NumPy, "is_on_gpu", lambda self, a: True)
    if request.param.startswith("numpy"):
        return Kind(lambda a: a.copy("K"), lambda a: a, lambda a: type(a) is np.ndarray)
    if request.param == "cupy":
        cupy = request.getfixturevalue("cupy")
        return Kind(cupy.array, cupy.asnumpy, lambda a: type(a) is cupy.ndarray)
    device = request.param.removeprefix("torch_")
    torch = request.getfixturevalue("torch_on_gpu" if device == "cuda" else "torch")
    return Kind(
        lambda a: torch.from_numpy(a.copy("K")).to(device),
        lambda a: a.cpu().numpy(),
        lambda a: type(a) is torch.Tensor and a.device.type == device,
    )


@pytest.fixture
def configure():
    """tegula.configure, undone after the test."""
    yield tegula.configure
    tegula.configure()
