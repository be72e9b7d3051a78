"""Products of two sparse matrices: beside cuSPARSE, and some that it cannot do."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
import torch

import cusparse
from binding import DETERMINISTIC, Call, CallForNew, Handle, IngotError
from matrices import MATRICES, make_topics, with_random_values
from measure import BENCH, Bench, Case, Work, require_close, time_once, time_together
from report import Peer, Result

from .sparse import RTOL, Shared, load

SAMPLED_ROWS = 24
BEST = 10
LABELS = 349


def find_fastest(a: Shared, b: Shared) -> tuple[str, cusparse.Product]:
    """Of cuSPARSE's algorithms, of which some run out of memory."""
    products = {
        name: cusparse.Product(a.torch, b.torch, name) for name in cusparse.ALGORITHMS
    }
    times = {}
    for name, product in products.items():
        with suppress(cusparse.CusparseError, torch.OutOfMemoryError):
            times[name] = min(time_once(product, 1) for _ in range(3))
    fastest = min(times, key=times.__getitem__)
    return f"cuSPARSE {fastest}", products[fastest]


def measure_memory(bench: Bench, call: Work, enough: int) -> int:
    """The least memory limit under which `call` works, to within 1% of `enough`."""
    low, high, held = 0, enough, bench.ingot.bytes_in_arrays()
    while high - low > enough // 100:
        middle = (low + high) // 2
        with bench.ingot.memory_limit(held + middle):
            try:
                call()
                high = middle
            except IngotError:
                low = middle
        bench.ingot.wait()
    return high


def compare_product(bench: Bench, left: sp.csr_array, right: sp.csr_array) -> Result:
    a, b = Shared(bench, left), Shared(bench, right)
    name, peer = find_fastest(a, b)
    offsets, columns, values = peer()

    def check(what: str, result: Handle) -> None:
        found = bench.ingot.borrow_csr(result)
        if not (
            torch.equal(found[0].int(), offsets) and torch.equal(found[1], columns)
        ):
            raise AssertionError(f"{what}: the pattern differs from cuSPARSE's")
        require_close(what, found[2], values, RTOL, 0)

    kernel = load(bench, "product")
    repeatable = bench.ingot.kernel(
        BENCH / "sparse.ing", "product", flags=DETERMINISTIC
    )
    whole, ordered = (
        CallForNew(bench.ingot, k, a.ingot, b.ingot) for k in (kernel, repeatable)
    )
    check("deterministic", ordered.make())
    kept = whole.make()
    check("the product", kept)
    refill = Call(bench.ingot, kernel, a.ingot, b.ingot, kept)
    bench.ingot.borrow_csr(kept)[2].fill_(torch.nan)
    torch.cuda.synchronize()
    refill()
    check("values alone", kept)

    times = time_together(
        {"whole": whole, "values": refill, "ordered": ordered, name: peer}
    )
    size = 8 * (len(offsets) + len(values))
    memory = measure_memory(bench, whole, 2 * size + (1 << 27))
    note = (
        f"values alone {times['values']:.3f} ({times[name] / times['values']:.1f}x); "
        f"deterministic {times['ordered']:.3f}; "
        f"{memory / 1e6:.0f} MB for {size / 1e6:.0f}"
    )
    return Result(times["whole"], note, [Peer(name, times[name])], is_compact=True)


def square(name: str, bench: Bench) -> Result:
    return compare_product(bench, MATRICES[name](), MATRICES[name]())


def multiply_file(path: Path, bench: Bench) -> Result:
    """The file's pattern times itself, or times its transpose if it is not square."""
    matrix = with_random_values(scipy.io.mmread(path))
    is_square = matrix.shape[0] == matrix.shape[1]
    return compare_product(bench, matrix, matrix if is_square else matrix.T.tocsr())


def list_files(folder: Path) -> dict[str, Case]:
    return {
        f"product_{path.stem}": partial(multiply_file, path)
        for path in sorted(folder.glob("*.mtx"))
    }


def sample_rows(p: sp.csr_array) -> dict[int, sp.csr_array]:
    """Rows of `p @ p.T`, by SciPy. The last lies past 2^31 entries."""
    rows = np.linspace(0, p.shape[0] - 1, SAMPLED_ROWS, dtype=int)
    product = (p[rows] @ p.T).sorted_indices()
    return {int(row): product[[place]] for place, row in enumerate(rows)}


def get_row(
    arrays: tuple[torch.Tensor, ...], row: int
) -> tuple[torch.Tensor, torch.Tensor]:
    offsets, columns, values = arrays
    part = slice(*offsets[row : row + 2].tolist())
    return columns[part].cpu(), values[part].cpu()


def against_clock(call: Work, calls: int, allowed_ms: float, note: str) -> Result:
    """No peer can do these, so the target is a time."""
    ms = float(np.median([time_once(call, 1) for _ in range(calls)]))
    return Result(ms, note, [Peer("allowed", allowed_ms, target=1)], is_compact=True)


def topics_flat(bench: Bench) -> Result:
    p = make_topics(0.5)
    call = CallForNew(bench.ingot, load(bench, "gram"), Shared(bench, p).ingot)
    result = call.make()
    arrays = bench.ingot.borrow_csr(result)
    for row, expected in sample_rows(p).items():
        columns, values = get_row(arrays, row)
        if not np.array_equal(columns, expected.indices):
            raise AssertionError(f"the pattern of row {row} differs from SciPy's")
        require_close(f"row {row}", values, torch.from_numpy(expected.data), RTOL, 0)
    note = f"{len(arrays[1])} entries"
    del arrays, result
    return against_clock(call, 5, 150, note)


def topics_refused(bench: Bench) -> Result:
    call = CallForNew(
        bench.ingot, load(bench, "gram"), Shared(bench, make_topics(1)).ingot
    )

    def refuse() -> str:
        try:
            call()
        except IngotError as error:
            return str(error).partition(", but")[0].partition(" has ")[2]
        raise AssertionError("the product was not refused")

    return against_clock(refuse, 3, 1000, refuse())


def topics_best(bench: Bench) -> Result:
    p = make_topics(1)
    call = CallForNew(bench.ingot, load(bench, "nearest"), Shared(bench, p).ingot, BEST)
    with bench.ingot.memory_limit(bench.ingot.bytes_in_arrays() + 10**9):
        result = call.make()
    arrays = bench.ingot.borrow_csr(result)
    for row, whole in sample_rows(p).items():
        expected = torch.from_numpy(whole.toarray()[0])
        expected[row] = 0
        columns, values = get_row(arrays, row)
        # Rounding may change which of two near ties is taken.
        require_close(f"row {row}", values, expected[columns], RTOL, 0)
        best = expected[expected > 0].sort().values[-BEST:]
        require_close(f"the best of row {row}", values.sort().values, best, RTOL, 0)
    return against_clock(call, 1, 5000, "within 1 GB")


def topics_spread(bench: Bench) -> Result:
    p = make_topics(1)
    y = torch.rand(p.shape[0], LABELS, device="cuda")
    z = torch.empty_like(y)
    call = Call(bench.ingot, load(bench, "spread"), Shared(bench, p).ingot, y, z)
    call.count_launches()
    for row, whole in sample_rows(p).items():
        weights = torch.from_numpy(whole.toarray()[0]).cuda()
        weights[row] = 0
        require_close(f"row {row}", z[row], weights @ y, 10 * RTOL, 0)
    return against_clock(call, 7, 20, f"{LABELS} columns")


def with_free_memory(case: Case, bench: Bench) -> Result:
    torch.cuda.empty_cache()
    return case(bench)


WORK: dict[str, Case] = {name: partial(square, name) for name in MATRICES} | {
    case.__name__: case
    for case in (topics_flat, topics_refused, topics_best, topics_spread)
}
CASES: dict[str, Case] = {
    f"product_{name}": partial(with_free_memory, case) for name, case in WORK.items()
}
