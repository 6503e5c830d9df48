"""Makes an operator differentiable as PyTorch's own are: in both modes, to any order, and under torch.func.

torch.library.register_autograd knows no forward mode, and torch.func refuses what it registers. So the kernel
for autograd is a function of a single level, as torch.func itself makes them. The dispatcher does the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from tegula._torch.opaque import opaque
from tegula._torch.operators import ops, registry


class Call(NamedTuple):
    """What a rule knows of the call. A tensor among the inputs is None unless it has been kept."""

    inputs: Any
    results: Any
    wants_a: bool  # a gradient for the first input

    @property
    def a(self) -> Any:
        return self.inputs[0]

    @property
    def result(self) -> Any:
        return self.results[0]


def as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def padded(values: Any, size: int) -> tuple[Any, ...]:
    return (*as_tuple(values), *[None] * size)[:size]


def differentiate(
    name: str,
    forward_rule: Callable[..., Any],
    backward_rule: Callable[..., Any],
    keeps: tuple[int, ...] = (),
    constant_from: int = 3,
) -> None:
    """The rules take a Call, and the tensors' tangents or the results' gradients.

    The results from number `constant_from` on have no derivative.
    """
    op = getattr(ops, name).default
    tensor_count = sum("Tensor" in str(argument.type) for argument in op._schema.arguments)

    def forward(*inputs: Any) -> Any:
        # The function has turned both modes off, but a transform further out still needs them.
        with torch.enable_grad(), _set_fwd_grad_enabled(True), torch._C._AutoDispatchBelowAutograd():
            return op(*inputs)

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        results = as_tuple(output)
        ctx.flags = inputs[tensor_count:]
        ctx.forms = [x if x is None else (x.shape, x.dtype) for x in inputs[:tensor_count]]
        saved = *(x if i in keeps else None for i, x in enumerate(inputs[:tensor_count])), *results
        ctx.mark_non_differentiable(*results[constant_from:])
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        ctx.set_materialize_grads(False)

    def call_of(ctx: Any, saved: Any) -> Call:
        return Call((*saved[:tensor_count], *ctx.flags), saved[tensor_count:], ctx.needs_input_grad[0])

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        grads, size = grads[:constant_from], len(ctx.needs_input_grad)
        if all(g is None for g in grads):
            return (None,) * size
        call = call_of(ctx, ctx.saved_tensors)
        with torch.autocast(call.result.device.type, enabled=False):
            return padded(backward_rule(call, *grads), size)

    def jvp(ctx: Any, *given: Any) -> Any:
        # Without its own tangents, and with forward mode on again, the rule can be differentiated in turn.
        with _set_fwd_grad_enabled(True):
            call = call_of(
                ctx, [x if x is None else torch._unpack_dual(x, 0).primal for x in ctx.saved_tensors]
            )
            changes = [
                call.result.new_zeros(form[0], dtype=form[1]) if d is None and form is not None else d
                for d, form in zip(given, ctx.forms, strict=False)
            ]
            with torch.autocast(call.result.device.type, enabled=False):
                found = padded(forward_rule(call, *changes), len(call.results))
        return found if len(found) > 1 else found[0]

    parts: list[Callable[..., Any]] = [forward, setup_context, backward, jvp]
    methods = {part.__name__: staticmethod(part) for part in parts}
    title = "Tegula" + name.title().replace("_", "")
    function: Any = type(title, (torch.autograd.function._SingleLevelFunction,), methods)

    def kernel(*inputs: Any) -> Any:
        with enable_single_level_autograd_function():
            return function.apply(*inputs)

    registry.impl(name, opaque(kernel), "Autograd")
