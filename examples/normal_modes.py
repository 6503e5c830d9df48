"""The slowest vibrations of a string that is fixed at both ends, and its sag under its own weight."""

import numpy as np

import tegula

# Linear finite elements, for unit length, tension and density.
n = 400
h = 1 / (n + 1)
neighbours = np.eye(n, k=1) + np.eye(n, k=-1)
stiffness = (2 * np.eye(n) - neighbours) / h
mass = (4 * np.eye(n) + neighbours) * h / 6

squares, modes = tegula.eigh(stiffness, mass, subset_by_index=(0, 2))
frequencies = np.sqrt(squares) / np.pi
print("frequencies over pi:", frequencies)
np.testing.assert_allclose(frequencies, [1, 2, 3], rtol=1e-4)
np.testing.assert_allclose(modes.T @ mass @ modes, np.eye(3), atol=1e-12)

sag = tegula.solve(stiffness, np.full(n, h), assume_a="pos")
print("largest sag:", sag.max())
x = h * np.arange(1, n + 1)
np.testing.assert_allclose(sag, x * (1 - x) / 2, rtol=1e-9)
