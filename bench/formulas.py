"""The kernels of dense.ing as their peers compute them, and a way to check them all.

A formula's first argument is the library that evaluates it: `torch` or `jax.numpy`.
It uses the library's own softmax or layer norm if there is one, as a user would.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch

from binding import Call, Handle
from measure import BENCH, Bench, Deferred, Work, require_close

SOURCE = BENCH / "dense.ing"
LAYER_NORM_EPS = 1e-5
# Peers are checked only to show that they compute the same thing.
PEER_SLACK = 100

Shape = tuple[int, ...]


@cache
def load_jax() -> Any:
    # Otherwise JAX takes most of the GPU's memory for itself.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    return jax


def softmax(xp: Any, x: Any) -> Any:
    return torch.softmax(x, 1) if xp is torch else load_jax().nn.softmax(x, axis=1)


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    if xp is torch:
        return torch.nn.functional.layer_norm(x, gain.shape, gain, bias, LAYER_NORM_EPS)
    spread = xp.sqrt(x.var(1, keepdims=True) + LAYER_NORM_EPS)
    return (x - x.mean(1, keepdims=True)) / spread * gain + bias


def logistic_grad(xp: Any, margin: Any, label: Any, weight: Any) -> Any:
    p = torch.sigmoid(margin) if xp is torch else load_jax().nn.sigmoid(margin)
    return (p - label) * weight, p * (1 - p) * weight


@dataclass(frozen=True)
class Formula:
    evaluate: Callable[..., Any]
    rtol: float = 1e-5
    atol: float = 0.0


FORMULAS = {
    "affine_tanh": Formula(
        lambda xp, x, scale, bias: xp.tanh(x * scale + bias[:, None]), atol=1e-6
    ),
    "transpose_add": Formula(lambda xp, x, z: x + 2 * z.T),
    "softmax": Formula(softmax),
    # A short row may be nearly constant, which magnifies the rounding of its mean.
    "layer_norm": Formula(layer_norm, atol=2e-4),
    "row_sum": Formula(lambda xp, x: x.sum(1)),
    "column_sum": Formula(lambda xp, x: x.sum(0)),
    "column_sum_sq": Formula(lambda xp, x: (x * x).sum(0)),
    "broadcast_add": Formula(lambda xp, x, row, column: x + row + column[:, None]),
    "distance": Formula(lambda xp, x, y: xp.sqrt(xp.square(x - y).sum())),
    "logistic_grad": Formula(logistic_grad, atol=1e-6),
}


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


class Workload:
    """A kernel of dense.ing with random inputs, and its results computed in f64."""

    def __init__(self, bench: Bench, name: str, shapes: Sequence[Shape]) -> None:
        self.bench = bench
        self.name = name
        self.formula = FORMULAS[name]
        self.inputs = [torch.empty(s, device="cuda").uniform_(0.125, 1) for s in shapes]
        exact = self.formula.evaluate(torch, *(x.double() for x in self.inputs))
        self.expected = [x.float().contiguous() for x in as_tuple(exact)]
        self.outputs = [torch.full_like(x, torch.nan) for x in self.expected]
        # Ingot runs on a stream of its own.
        torch.cuda.synchronize()

    def traffic(self) -> int:
        """The bytes moved if each array is read or written once."""
        return sum(x.nbytes for x in self.inputs + self.outputs)

    def check(self, who: str, results: Sequence[torch.Tensor], slack: int = 1) -> None:
        rtol, atol = slack * self.formula.rtol, slack * self.formula.atol
        for found, expected in zip(results, self.expected, strict=True):
            require_close(f"{who} against f64", found, expected, rtol, atol)

    def bind(self, kernel: Handle) -> Call:
        return Call(self.bench.ingot, kernel, *self.inputs, *self.outputs)

    def checked_call(self) -> tuple[Call, int]:
        """Ingot's call, and the number of launches that it makes."""
        call = self.bind(self.bench.ingot.kernel(SOURCE, self.name))
        launches = call.count_launches()
        self.check("Ingot", self.outputs)
        return call, launches

    def checked_peers(self) -> dict[str, Work]:
        peers: dict[str, Work] = {
            "PyTorch eager": partial(self.formula.evaluate, torch, *self.inputs)
        }
        peers |= self.compiling_peers()
        for name, work in peers.items():
            results = as_tuple(work())
            if isinstance(work, Deferred):
                work.wait()
            self.check(name, [torch.from_dlpack(x) for x in results], PEER_SLACK)
        return peers

    def compiling_peers(self) -> dict[str, Work]:
        """Those that were asked for. Each compiles when it is first called."""
        evaluate = self.formula.evaluate
        peers: dict[str, Work] = {}
        if self.bench.use_torch_compile:
            # After a few shapes of one function, PyTorch would stop compiling it.
            torch.compiler.reset()
            compiled = torch.compile(lambda *xs: evaluate(torch, *xs), dynamic=False)
            peers["torch.compile"] = partial(compiled, *self.inputs)
        if self.bench.use_jax:
            jax = load_jax()
            jitted = jax.jit(lambda *xs: evaluate(jax.numpy, *xs))
            arrays = [jax.numpy.from_dlpack(x) for x in self.inputs]
            peers["jax.jit"] = Deferred(partial(jitted, *arrays), jax.block_until_ready)
        return peers
