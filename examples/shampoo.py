"""A step of the Shampoo optimizer, with Tegula and with torch.linalg, which compares results and times.

Each block G of a gradient becomes L^(-1/4) G R^(-1/4), where L sums the G G^T of all steps and R the G^T G.
It needs PyTorch, and uses a GPU if there is one. Two arguments set the number of blocks and their order.
"""

import importlib.util
import sys
import time

import tegula

if importlib.util.find_spec("torch") is None:
    print("skipped, as PyTorch is not installed")
    sys.exit()

import torch

device = "cuda" if torch.cuda.is_available() and tegula.machine().backend == "cuda" else "cpu"
count, n = map(int, sys.argv[1:]) if len(sys.argv) > 1 else (16, 1024) if device == "cuda" else (4, 48)

torch.manual_seed(1)
gradients = torch.randn(4, count, n, n, device=device)  # of four steps
statistics = torch.stack([(gradients @ gradients.mT).sum(0), (gradients.mT @ gradients).sum(0)])


def step(eigh):
    w, v = eigh(statistics)  # all blocks and both sides in one call
    roots = v * w.pow(-1 / 4)[..., None, :] @ v.mT
    return roots[0] @ gradients[-1] @ roots[1], roots


def timed(eigh):
    step(eigh)[0].sum().item()  # the first call loads kernels
    start = time.perf_counter()
    direction, roots = step(eigh)
    direction.sum().item()
    return direction, roots, time.perf_counter() - start


bound = 30 * n * torch.finfo(torch.float32).eps
directions = []
for name, eigh in ("Tegula", tegula.eigh), ("torch.linalg", torch.linalg.eigh):
    direction, roots, seconds = timed(eigh)
    directions.append(direction)
    print(f"{name}: {1000 * seconds:.1f} ms a step for {count} blocks of order {n} on {device}")
    identity = torch.linalg.matrix_power(roots, 4) @ statistics
    assert (identity - torch.eye(n, device=device)).abs().max() < bound

assert (directions[0] - directions[1]).norm() < bound * directions[1].norm()
