"""Routes torch.linalg through Tegula, for CUDA tensors of the sizes at which that is faster."""

__all__ = ["disable", "enable", "is_enabled"]


def enable() -> None:
    """From now on, in all threads. Results, errors and derivatives stay those of torch.linalg."""
    from tegula._torch import routing

    routing.install("CUDA")


def disable() -> None:
    """Give PyTorch its own kernels back. No other thread may be in a call of torch.linalg."""
    from tegula._torch import routing

    routing.remove()


def is_enabled() -> bool:
    from tegula._torch import routing

    return bool(routing.installed)
