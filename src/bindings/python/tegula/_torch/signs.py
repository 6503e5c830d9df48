"""The signs of trouble in one call. They gather on the device, so that the host waits for them only once."""

import cmath
import threading
from typing import Any

import torch

from tegula._conditions import MARGIN
from tegula._functional.backend import Checks
from tegula._torch.layouts import REAL_TYPES
from tegula._torch.queue import Queue

SLOT_BYTES = 16
SUMS = 2


class Board:
    """A slot for each sign. One thread's calls share it, since each has read it when it ends."""

    def __init__(self, device: Any, dtype: Any) -> None:
        types = [torch.int64, torch.bool, *[REAL_TYPES[dtype]] * 2, *[dtype] * SUMS]

        def slots(memory: Any) -> list[Any]:
            return [row.view(own)[0] for row, own in zip(memory, types, strict=True)]

        with torch.inference_mode(False):  # else no later call outside that mode could write to it
            shape, is_cuda = (len(types), SLOT_BYTES), device.type == "cuda"
            self.memory = torch.zeros(shape, dtype=torch.uint8, device=device)
            self.mirror = torch.zeros(shape, dtype=torch.uint8, device="cpu", pin_memory=is_cuda)
            self.info, self.any_info, self.condition, self.factor, *self.sums = slots(self.memory)
            self.read_info, self.read_any_info, self.read_condition, self.read_factor, *self.read_sums = (
                slot.numpy().item for slot in slots(self.mirror)
            )
        self.most_condition = 1 / (MARGIN * torch.finfo(dtype).eps)


class Boards(threading.local):
    def __init__(self) -> None:
        self.found: dict[tuple[int, Any], Board] = {}


boards = Boards()


class Signs:
    def __init__(self, queue: Queue, a: Any, checks: Checks) -> None:
        key = queue.device, a.dtype
        if (board := boards.found.get(key)) is None:
            board = boards.found[key] = Board(a.device, a.dtype)
        self._board, self._queue, self._are_wanted = board, queue, checks != "none"
        self._sums, self._has_condition, self._order = 0, False, 0
        self.info: Any = None
        """The statuses, once new_info has been asked for them."""

    def new_info(self) -> Any:
        """Return where the routine that may fail is to store its statuses."""
        if not self._are_wanted:  # the call will not wait, so it must leave the board alone
            return None
        self.info = self._queue.new_info() if self._queue.leading else self._board.info
        return self.info

    def watch(self, a: Any) -> None:
        """Its sum is finite only if its entries are."""
        torch.sum(a, None, out=self._board.sums[self._sums])
        self._sums += 1

    def watch_conditions(self, estimates: Any) -> None:
        """They may be too low by the factor MARGIN."""
        if estimates.numel():
            torch.amax(estimates, out=self._board.condition)
            self._has_condition = True

    def watch_norms(self, a: Any, inverse: Any) -> None:
        """For one small matrix, whose order times these Frobenius norms bounds its condition."""
        torch.linalg.vector_norm(a, out=self._board.condition)
        torch.linalg.vector_norm(inverse, out=self._board.factor)
        self._has_condition, self._order = True, a.shape[0]

    def are_good(self) -> bool:
        """Wait for the stream. If the answer is no, all may still be well."""
        board, is_stack = self._board, bool(self._queue.leading)
        if self.info is None and not self._sums and not self._has_condition:
            return True
        if self.info is not None and is_stack:
            torch.any(self.info, out=board.any_info)
        board.mirror.copy_(board.memory)
        if self.info is not None and (board.read_any_info() if is_stack else board.read_info()):
            return False
        for read in board.read_sums[: self._sums]:
            if not cmath.isfinite(read()):
                return False
        factor = self._order * board.read_factor() if self._order else 1
        return not self._has_condition or bool(0 < factor * board.read_condition() < board.most_condition)
