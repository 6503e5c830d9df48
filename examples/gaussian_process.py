"""Trains a Gaussian process by autograd, with Tegula and with torch.linalg, and compares results and times.

It needs PyTorch, and uses a GPU if there is one. An argument sets the number of points.
"""

import importlib.util
import math
import sys
import time

import tegula

if importlib.util.find_spec("torch") is None:
    print("skipped, as PyTorch is not installed")
    sys.exit()

import torch

device = "cuda" if torch.cuda.is_available() and tegula.machine().backend == "cuda" else "cpu"
n = int(sys.argv[1]) if len(sys.argv) > 1 else 8192 if device == "cuda" else 200
steps, true_noise = 30, 0.1

torch.manual_seed(1)
x = 10 * torch.rand(n, dtype=torch.float64, device=device)
y = x.sin() + true_noise * torch.randn_like(x)
squared_distances = (x[:, None] - x).square()


def with_tegula(covariance):
    factor = tegula.cholesky(covariance, lower=True)
    return factor, tegula.solve_triangular(factor, y, lower=True)


def with_torch(covariance):
    factor = torch.linalg.cholesky(covariance)
    return factor, torch.linalg.solve_triangular(factor, y[:, None], upper=False)


def train(factor_and_whiten, steps):
    """Return the kernel's length, height and noise, and the seconds of a step."""
    logarithms = torch.tensor([0, 0, -1], dtype=x.dtype, device=device, requires_grad=True)
    optimizer = torch.optim.Rprop([logarithms], lr=0.1)
    start = time.perf_counter()
    for _ in range(steps):
        length, height, noise = logarithms.exp()
        covariance = height**2 * torch.exp(squared_distances / (-2 * length**2))
        covariance.diagonal().add_(noise**2)
        factor, whitened = factor_and_whiten(covariance)
        loss = whitened.square().sum() / 2 + factor.diagonal().log().sum()  # minus the log likelihood
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    parameters = logarithms.exp().tolist()
    return parameters, (time.perf_counter() - start) / steps


found = []
for name, function in ("Tegula", with_tegula), ("torch.linalg", with_torch):
    train(function, 1)  # the first call loads kernels
    parameters, seconds = train(function, steps)
    found.append(parameters)
    print(f"{name}: {1000 * seconds:.1f} ms a step for {n} points on {device}; noise {parameters[2]:.4f}")

torch.testing.assert_close(found[0], found[1], rtol=1e-6, atol=0)
assert math.isclose(found[0][2], true_noise, rel_tol=3 / math.sqrt(n))
