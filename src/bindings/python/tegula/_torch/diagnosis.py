"""After a sign of trouble, the slow search for what to raise or to warn of, as the path in place words it."""

from typing import Any

import numpy as np

from tegula import _core
from tegula._arguments import SINGULAR_OR_HUGE
from tegula._errors import Failure, LinAlgError, Outcome, stack_error
from tegula._functional.backend import Checks
from tegula._operands import Operands
from tegula._types import Index


class Diagnosis:
    def __init__(self, checks: Checks, **given: Any) -> None:
        """Refuse an input that is not finite."""
        inputs = {name: a.detach() for name, a in given.items() if a is not None}
        self.operands = Operands(inputs, checks == "finite")
        for name, a in inputs.items():
            if a.ndim == 1:
                self.operands.set_leading(name, ())
            else:
                self.operands.matrix_shape(name)
        for name, a in inputs.items():
            self.operands.checked(name, a)

    def failures(self, info: Any, outcome: Outcome, offset: int = 0) -> dict[Index, Failure]:
        """A single matrix has the index (). `outcome` is what a positive status means."""
        values = info.cpu().numpy()
        found = {}
        for index in map(tuple, np.argwhere(values).tolist()):
            column = int(values[index])
            fields = (outcome, column, offset) if column > 0 else ("not_finite", -column, 0)
            found[index] = Failure(*_core.failure_of(*fields))
        return found

    def require_success(self, info: Any, outcome: Outcome, offset: int = 0) -> None:
        if found := self.failures(info, outcome, offset):
            raise stack_error(found) if self.operands.leading else LinAlgError(*found[()])

    def require_finite(self, result: Any, cause: str = SINGULAR_OR_HUGE) -> None:
        self.operands.checked_result(result, self.operands.leading, cause)

    def flat(self, a: Any) -> Any:
        """Return one of our own tensors with the one leading dimension, or none, of the path in place."""
        return a.flatten(0, len(self.operands.leading) - 1) if self.operands.leading else a
