"""A sweep over very short, odd and very long rows, in small and huge batches."""

from functools import partial

from formulas import Shape, Workload
from measure import Bench, Case, time_together
from report import Peer, Result, count_of_launches

KERNELS = ["softmax", "layer_norm", "row_sum", "column_sum", "broadcast_add"]
ROW_LENGTHS = [3, 13, 1000, 10**6]
ELEMENT_COUNTS = [1 << 18, 1 << 26]
FEWEST_ROWS = 4
TARGET = 0.9
# Shorter than elsewhere, because there are many cases.
SAMPLE_MS = 8.0


def time_case(kernel: str, rows: int, columns: int, bench: Bench) -> Result:
    vectors: dict[str, list[Shape]] = {
        "layer_norm": [(columns,), (columns,)],
        "broadcast_add": [(columns,), (rows,)],
    }
    workload = Workload(bench, kernel, [(rows, columns), *vectors.get(kernel, [])])
    call, launches = workload.checked_call()
    times = time_together({"Ingot": call, **workload.checked_peers()}, SAMPLE_MS)
    ms = times.pop("Ingot")
    best = min(times.values())
    return Result(
        ms,
        f"{workload.traffic() / ms / 1e6:.0f} GB/s, {count_of_launches(launches)}",
        [Peer(n, t, target=TARGET if t == best else None) for n, t in times.items()],
        is_compact=True,
    )


SHAPES = [
    (max(FEWEST_ROWS, count // length), length)
    for length in ROW_LENGTHS
    for count in ELEMENT_COUNTS
]
CASES: dict[str, Case] = {
    f"awkward_{kernel}_{rows}x{columns}": partial(time_case, kernel, rows, columns)
    for kernel in KERNELS
    for rows, columns in SHAPES
}
