"""Sparse expressions, and products with dense operands, beside cuSPARSE and PyTorch."""

import warnings
from collections.abc import Callable
from functools import partial

import cupy
import cupyx.scipy.sparse
import numpy as np
import scipy.sparse as sp
import torch

from binding import Call, CallForNew, Handle
from matrices import MATRICES
from measure import BENCH, Bench, Case, Work, require_close, time_together
from report import Peer, Result

COLUMNS = 64
RTOL = 1e-4

warnings.filterwarnings("ignore", message="Sparse ")


class Shared:
    """One matrix on the device, as Ingot, PyTorch and CuPy each see it."""

    def __init__(self, bench: Bench, host: sp.csr_array) -> None:
        self.host = host
        arrays = host.indptr, host.indices, host.data
        offsets, columns, values = (torch.from_numpy(a).cuda() for a in arrays)
        self.ingot = bench.ingot.view_sparse(
            "csr", host.shape, offsets, columns, values
        )
        self.torch = torch.sparse_csr_tensor(offsets, columns, values, host.shape)
        self.cupy = cupyx.scipy.sparse.csr_matrix(
            tuple(map(cupy.asarray, (values, columns, offsets))), host.shape
        )


def load(bench: Bench, name: str) -> Handle:
    return bench.ingot.kernel(BENCH / "sparse.ing", name)


def require_same(bench: Bench, call: CallForNew, expected: sp.csr_array) -> None:
    found = bench.ingot.download_csr(call.make())
    if not np.array_equal(found.indptr, expected.indptr) or not np.array_equal(
        found.indices, expected.indices
    ):
        raise AssertionError("the pattern differs from SciPy's")
    values, wanted = torch.from_numpy(found.data), torch.from_numpy(expected.data)
    require_close("values", values, wanted, RTOL, 0)


def compare(call: Call, peers: dict[str, Work], entries: int) -> Result:
    """Targets are for the mean over the matrices, so no one case has any."""
    times = time_together({"Ingot": call, **peers})
    rivals = [Peer(name, times[name]) for name in peers]
    return Result(times["Ingot"], f"{entries} entries", rivals, is_compact=True)


def with_reversed(bench: Bench, matrix: sp.csr_array) -> tuple[Shared, Shared]:
    return Shared(bench, matrix), Shared(bench, matrix[::-1].tocsr())


def blend(bench: Bench, matrix: sp.csr_array) -> Result:
    a, b = with_reversed(bench, matrix)
    call = CallForNew(bench.ingot, load(bench, "blend"), a.ingot, b.ingot)
    require_same(bench, call, 2 * a.host + 3 * b.host)
    peers: dict[str, Work] = {
        "PyTorch": lambda: torch.add(a.torch * 2, b.torch, alpha=3),
        "CuPy": lambda: 2 * a.cupy + 3 * b.cupy,
    }
    return compare(call, peers, matrix.nnz)


def square_add(bench: Bench, matrix: sp.csr_array) -> Result:
    a, b = with_reversed(bench, matrix)
    call = CallForNew(bench.ingot, load(bench, "square_add"), a.ingot, b.ingot)
    require_same(bench, call, a.host * a.host + b.host)
    return compare(call, {"CuPy": lambda: a.cupy.multiply(a.cupy) + b.cupy}, matrix.nnz)


def multiply(
    kernel: str, trailing: tuple[int, ...], bench: Bench, matrix: sp.csr_array
) -> Result:
    a = Shared(bench, matrix)
    x = torch.rand(matrix.shape[1], *trailing, device="cuda")
    y, peer_x = torch.empty_like(x), cupy.asarray(x)
    call = Call(bench.ingot, load(bench, kernel), a.ingot, x, y)
    call.count_launches()
    is_plain = kernel == "multiply"
    expected = (matrix if is_plain else matrix.T) @ x.cpu().numpy()
    require_close("the product", y.cpu(), torch.from_numpy(expected), RTOL, 0)
    peers: dict[str, Work] = {
        "CuPy": lambda: (a.cupy if is_plain else a.cupy.T) @ peer_x
    }
    if is_plain:
        peers["PyTorch"] = lambda: a.torch @ x
    return compare(call, peers, matrix.nnz)


def sample(bench: Bench, matrix: sp.csr_array) -> Result:
    a = Shared(bench, matrix)
    x = torch.rand(matrix.shape[1], COLUMNS, device="cuda")
    peer = partial(torch.sparse.sampled_addmm, a.torch, x, x.T, beta=0)
    call = CallForNew(bench.ingot, load(bench, "sample"), a.ingot, x)
    values = peer().values().cpu().numpy()
    require_same(
        bench, call, sp.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
    )
    return compare(call, {"PyTorch": peer}, matrix.nnz)


def scale_rows(bench: Bench, matrix: sp.csr_array) -> Result:
    a = Shared(bench, matrix)
    d = torch.rand(matrix.shape[0], device="cuda")
    call = CallForNew(bench.ingot, load(bench, "scale_rows"), a.ingot, d)
    require_same(bench, call, (matrix * d.cpu().numpy()[:, None]).tocsr())
    column = cupy.asarray(d)[:, None]
    return compare(call, {"CuPy": lambda: a.cupy.multiply(column)}, matrix.nnz)


def transpose(bench: Bench, matrix: sp.csr_array) -> Result:
    a = Shared(bench, matrix)
    call = CallForNew(bench.ingot, load(bench, "transpose"), a.ingot)
    require_same(bench, call, matrix.T.tocsr())
    return compare(call, {"CuPy": a.cupy.tocsc}, matrix.nnz)


def on_matrix(
    work: Callable[[Bench, sp.csr_array], Result], name: str, bench: Bench
) -> Result:
    return work(bench, MATRICES[name]())


WORK: dict[str, Callable[[Bench, sp.csr_array], Result]] = {
    "blend": blend,
    "square_add": square_add,
    "times_vector": partial(multiply, "multiply", ()),
    "times_matrix": partial(multiply, "multiply", (COLUMNS,)),
    "sample": sample,
    "scale_rows": scale_rows,
    "transpose": transpose,
    "transposed_times": partial(multiply, "multiply_transposed", ()),
}
CASES: dict[str, Case] = {
    f"sparse_{kind}_{name}": partial(on_matrix, work, name)
    for kind, work in WORK.items()
    for name in MATRICES
}
