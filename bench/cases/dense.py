"""Broadcasts and reductions of large f32 arrays, which are bound by memory."""

from dataclasses import replace
from functools import partial

from formulas import Shape, Workload
from measure import Bench, Case, time_memory_bound
from report import Result, count_of_launches

ROWS, COLUMNS = 16384, 8192
MATRIX = (ROWS, COLUMNS)
VECTOR = (1 << 27,)
TALL = 1 << 23

# Each case's kernel, and the shapes of its inputs.
WORKLOADS: dict[str, tuple[str, list[Shape]]] = {
    "affine_tanh": ("affine_tanh", [MATRIX, (COLUMNS,), (ROWS,)]),
    "affine_tanh_odd": ("affine_tanh", [(TALL, 13), (13,), (TALL,)]),
    "transpose_add": ("transpose_add", [MATRIX, (COLUMNS, ROWS)]),
    "softmax_rows": ("softmax", [(32768, 4096)]),
    "column_sum_sq": ("column_sum_sq", [MATRIX]),
    "distance": ("distance", [VECTOR] * 2),
    "logistic_grad": ("logistic_grad", [VECTOR] * 3),
}
# These have too few results to fill a GPU, so they combine partial sums afterwards.
SPLIT = {"column_sum_sq", "distance"}


def time_case(name: str, bench: Bench) -> Result:
    workload = Workload(bench, *WORKLOADS[name])
    call, launches = workload.checked_call()
    if launches != 1 and name not in SPLIT:
        raise AssertionError(f"the call made {launches} launches, not 1")
    result = time_memory_bound(call, workload.checked_peers(), workload.traffic())
    return replace(result, note=f"{result.note}, {count_of_launches(launches)}")


CASES: dict[str, Case] = {name: partial(time_case, name) for name in WORKLOADS}
