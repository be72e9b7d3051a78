"""Layouts, gathers, scatters, scans, sorts and products, beside PyTorch's kernels."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from binding import Call
from measure import BENCH, Bench, Case, require_close, time_together
from report import Peer, Result, count_of_launches

COUNT = 1 << 26
SIDE = 8192


def rand(*shape: int) -> Tensor:
    return torch.rand(shape, device="cuda")


def indices(limit: int, count: int) -> Tensor:
    return torch.randint(limit, (count,), device="cuda")


def add_into(bins: int, index: Tensor, values: Tensor) -> Tensor:
    return values.new_zeros(bins).index_add_(0, index, values)


def order(x: Tensor) -> Tensor:
    return x.argsort(stable=True)


# Each case's kernel, what makes its inputs, and the same in PyTorch.
PATTERNS: dict[str, tuple[str, Callable[[], list[Tensor]], Callable[..., Tensor]]] = {
    "misaligned": ("difference", lambda: [rand(COUNT)], torch.diff),
    "column_major": ("add", lambda: [rand(SIDE, SIDE).T, rand(SIDE, SIDE)], torch.add),
    "roll": ("rolled", lambda: [rand(SIDE, SIDE)], lambda x: x.roll(1, 1)),
    "concatenate": (
        "joined",
        lambda: [rand(COUNT), rand(COUNT)],
        lambda *xs: torch.cat(xs),
    ),
    "gather": (
        "gather",
        lambda: [rand(1 << 20), indices(1 << 20, COUNT)],
        lambda x, i: x[i],
    ),
    "gather_rows": (
        "gather",
        lambda: [rand(1 << 20, 128), indices(1 << 20, 1 << 19)],
        lambda x, i: x.index_select(0, i),
    ),
    "histogram": (
        "histogram",
        lambda: [indices(256, COUNT), rand(COUNT)],
        partial(add_into, 256),
    ),
    "scatter": (
        "scatter",
        lambda: [indices(1 << 20, COUNT), rand(COUNT)],
        partial(add_into, 1 << 20),
    ),
    "cumsum": ("running", lambda: [rand(COUNT)], lambda x: x.cumsum(-1)),
    "cumsum_rows": ("running", lambda: [rand(SIDE, SIDE)], lambda x: x.cumsum(-1)),
    "searchsorted": (
        "search",
        lambda: [rand(4096).sort().values, rand(COUNT)],
        torch.searchsorted,
    ),
    "argsort": ("order", lambda: [rand(COUNT)], order),
    "argsort_rows": ("order", lambda: [rand(SIDE, SIDE)], order),
    "argsort_short_rows": ("order", lambda: [rand(1 << 16, 1000)], order),
    "matvec": ("product", lambda: [rand(SIDE, SIDE), rand(SIDE)], torch.matmul),
    "matmul": ("product", lambda: [rand(4096, 4096), rand(4096, 4096)], torch.matmul),
    "matmul_small": (
        "product",
        lambda: [rand(1 << 21, 4, 4), rand(1 << 21, 4, 4)],
        torch.matmul,
    ),
}


def time_case(name: str, bench: Bench) -> Result:
    kernel, make_inputs, peer = PATTERNS[name]
    inputs = make_inputs()
    exact = peer(*(x.double() if x.is_floating_point() else x for x in inputs))
    expected = exact.float() if exact.is_floating_point() else exact
    output = torch.zeros(expected.shape, dtype=expected.dtype, device="cuda")
    torch.cuda.synchronize()

    compiled = bench.ingot.kernel(BENCH / "patterns.ing", kernel)
    call = Call(bench.ingot, compiled, *inputs, output)
    launches = call.count_launches()
    require_close("Ingot against f64", output, expected, 2e-5, 0)
    times = time_together({"Ingot": call, "PyTorch": partial(peer, *inputs)})
    rate = sum(x.nbytes for x in [*inputs, output]) / times["Ingot"] / 1e6
    return Result(
        times["Ingot"],
        f"{rate:.0f} GB/s, {count_of_launches(launches)}",
        [Peer("PyTorch eager", times["PyTorch"])],
        is_compact=True,
    )


CASES: dict[str, Case] = {
    f"pattern_{name}": partial(time_case, name) for name in PATTERNS
}
