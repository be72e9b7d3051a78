"""`U -= lr * G` in place, with dense U, for each format of G."""

import warnings
from functools import cache, partial

import numpy as np
import scipy.sparse
import torch

from binding import Call, Handle
from measure import (
    EXAMPLES,
    Bench,
    Case,
    Work,
    require_close,
    time_memory_bound,
    time_together,
)
from report import Peer, Result

SIDE = 16384
SHAPE = (SIDE, SIDE)
PER_ROW = 164
LR = 0.1
ATOL = 1e-6
TARGETS = {"csr": 2.0, "csc": 2.0, "coo": 1.0}
INDEX_TYPES = {"i32": torch.int32, "i64": torch.int64}

warnings.filterwarnings("ignore", message="Sparse ")


@cache
def make_gradient() -> scipy.sparse.csr_array:
    """PER_ROW uniformly random columns in each row, less the few that repeat."""
    random = np.random.default_rng(3)
    columns = random.integers(0, SIDE, SIDE * PER_ROW)
    offsets = np.arange(SIDE + 1) * PER_ROW
    matrix = scipy.sparse.csr_array((np.ones(len(columns)), columns, offsets), SHAPE)
    matrix.sum_duplicates()
    matrix.data = random.uniform(0.5, 1.5, matrix.nnz).astype(np.float32)
    return matrix


def upload_gradient(
    bench: Bench, format_name: str, index_type: torch.dtype
) -> tuple[torch.Tensor, Handle]:
    """The gradient as PyTorch holds it, and Ingot's view of that tensor."""
    matrix = make_gradient().asformat(format_name)
    values = torch.from_numpy(matrix.data).cuda()
    if format_name == "coo":
        indices = torch.from_numpy(np.stack([matrix.row, matrix.col]))
        tensor = torch.sparse_coo_tensor(indices.to("cuda", index_type), values, SHAPE)
        tensor = tensor.coalesce()
        major, minor = tensor.indices()
    else:
        major = torch.from_numpy(matrix.indptr).to("cuda", index_type)
        minor = torch.from_numpy(matrix.indices).to("cuda", index_type)
        make = {"csr": torch.sparse_csr_tensor, "csc": torch.sparse_csc_tensor}
        tensor = make[format_name](major, minor, values, SHAPE)
    view = bench.ingot.view_sparse(format_name, SHAPE, major, minor, tensor.values())
    return tensor, view


def descend_on_host(start: torch.Tensor) -> torch.Tensor:
    """The expected result. Only the elements that change travel to NumPy."""
    matrix = make_gradient().tocoo()
    where = tuple(torch.from_numpy(i).long().cuda() for i in (matrix.row, matrix.col))
    changed = start[where].cpu().numpy() - np.float32(LR) * matrix.data
    return start.index_put(where, torch.from_numpy(changed).cuda())


def descend_sparse(format_name: str, bench: Bench) -> Result:
    kernel = bench.ingot.kernel(EXAMPLES / "descend.ing", "descend")
    start = torch.rand(SHAPE, device="cuda")
    expected = descend_on_host(start)
    weights = torch.empty_like(start)

    # PyTorch's COO tensors have 64-bit indices only.
    widths = ["i64"] if format_name == "coo" else list(INDEX_TYPES)
    contenders: dict[str, Work] = {}
    for width in widths:
        tensor, view = upload_gradient(bench, format_name, INDEX_TYPES[width])
        call = Call(bench.ingot, kernel, weights, view, LR)
        weights.copy_(start)
        call.run_as_one_launch()
        require_close(f"Ingot, {width}, against NumPy", weights, expected, 0, ATOL)

        peer = partial(weights.add_, tensor, alpha=-LR)
        weights.copy_(start)
        peer()
        require_close(f"PyTorch, {width}, against NumPy", weights, expected, 0, ATOL)
        contenders |= {f"Ingot {width}": call, f"PyTorch {width}": peer}

    # Ingot gets the index width that suits PyTorch best.
    times = time_together(contenders)
    best = min(widths, key=lambda width: times[f"PyTorch {width}"])
    return Result(
        times[f"Ingot {best}"],
        f"{make_gradient().nnz} entries, {best} indices",
        [Peer("PyTorch", times[f"PyTorch {best}"], target=TARGETS[format_name])],
    )


def descend_dense(bench: Bench) -> Result:
    weights, gradient = (torch.rand(SHAPE, device="cuda") for _ in range(2))
    rows = slice(0, SIDE, 381)
    from_numpy = weights[rows].cpu().numpy() - LR * gradient[rows].cpu().numpy()
    from_torch = weights.add(gradient, alpha=-LR)

    kernel = bench.ingot.kernel(EXAMPLES / "descend.ing", "descend")
    call = Call(bench.ingot, kernel, weights, gradient, LR)
    call.run_as_one_launch()
    sample = weights[rows].cpu()
    require_close("U against NumPy", sample, torch.from_numpy(from_numpy), 0, ATOL)
    require_close("U against PyTorch", weights, from_torch, 0, ATOL)

    peer = partial(weights.add_, gradient, alpha=-LR)
    return time_memory_bound(call, {"PyTorch": peer}, traffic=3 * 4 * SIDE * SIDE)


CASES: dict[str, Case] = {
    **{f"descend_{name}": partial(descend_sparse, name) for name in TARGETS},
    "descend_dense": descend_dense,
}
