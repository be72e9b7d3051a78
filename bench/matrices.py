"""Seeded f32 CSR matrices, each of which is hard for a sparse kernel in its own way."""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray


def with_random_values(pattern: sp.sparray) -> sp.csr_array:
    matrix = sp.csr_array(pattern)
    matrix.sum_duplicates()
    values = np.random.default_rng(0).uniform(0.5, 1.5, matrix.nnz).astype(np.float32)
    indices = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sp.csr_array((values, *indices), matrix.shape)


def from_edges(
    rows: NDArray[np.int64], columns: NDArray[np.int64], shape: tuple[int, int]
) -> sp.csr_array:
    ones = np.ones(len(rows), np.float32)
    return with_random_values(sp.coo_array((ones, (rows, columns)), shape))


def make_path(size: int) -> sp.csr_array:
    """Each node joins itself and its two neighbours."""
    return sp.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(size, size)).tocsr()


def make_grid2d() -> sp.csr_array:
    """A five-point stencil on 2048^2 nodes: short, even rows."""
    return with_random_values(sp.kronsum(make_path(2048), make_path(2048), "csr"))


def make_grid3d() -> sp.csr_array:
    """A 27-point stencil on 100^3 nodes."""
    path = make_path(100)
    return with_random_values(sp.kron(path, sp.kron(path, path, "csr"), "csr"))


def make_uniform() -> sp.csr_array:
    """16 random columns in each of 2^20 rows: no locality."""
    size = 1 << 20
    columns = np.random.default_rng(3).integers(0, size, 16 * size)
    return from_edges(np.arange(16 * size) // 16, columns, (size, size))


def make_rmat() -> sp.csr_array:
    """An R-MAT graph (0.57, 0.19, 0.19) of 2^17 shuffled nodes and 2^20 edges: hubs."""
    random, levels = np.random.default_rng(4), 17
    quadrants = random.choice(4, (levels, 1 << 20), p=[0.57, 0.19, 0.19, 0.05])
    weights = 1 << np.arange(levels)
    names = random.permutation(1 << levels)
    rows, columns = names[weights @ (quadrants >> 1)], names[weights @ (quadrants & 1)]
    return from_edges(rows, columns, (1 << levels, 1 << levels))


@cache
def make_topics(skew: float) -> sp.csr_array:
    """Papers by fields, with the shape and the entry count of ogbn-mag's matrix.

    The size of a field falls as its rank to the power `skew`.
    """
    random, shape, entries = np.random.default_rng(5), (736_389, 59_965), 7_505_078
    shares = np.arange(1.0, shape[1] + 1) ** -skew
    draws = entries * 5 // 4
    fields = random.permutation(shape[1])[
        random.choice(shape[1], draws, p=shares / shares.sum())
    ]
    places = np.unique(random.integers(0, shape[0], draws) * shape[1] + fields)
    return from_edges(*np.divmod(random.permutation(places)[:entries], shape[1]), shape)


MATRICES: dict[str, Callable[[], sp.csr_array]] = {
    "grid2d": cache(make_grid2d),
    "grid3d": cache(make_grid3d),
    "uniform": cache(make_uniform),
    "rmat": cache(make_rmat),
}
