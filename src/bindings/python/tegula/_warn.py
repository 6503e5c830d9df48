"""Warnings that point at the caller, however deep the path to them is."""

import sys
import warnings
from types import FrameType

INNER_PACKAGES = ("tegula", "torch", "jax")


def warn(warning: Warning) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in INNER_PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
