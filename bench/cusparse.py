"""cuSPARSE's product of two CSR matrices of f32, called directly through ctypes.

Its buffers come from PyTorch's pool, so a warm call allocates nothing from the driver.
"""

import ctypes as c
from typing import Any

import torch

# From cusparse.h and library_types.h.
INDEX_32I, BASE_ZERO, NON_TRANSPOSE, R_32F = 2, 0, 0, 0
ALG1, ALG2, ALG3 = 3, 4, 5
# Each algorithm, with the share of the products that it works on at a time.
ALGORITHMS = {"ALG1": (ALG1, 1.0), "ALG2": (ALG2, 1.0), "ALG3": (ALG3, 0.2)}


class CusparseError(Exception):
    """cuSPARSE could not compute the product."""


def address(tensor: torch.Tensor) -> c.c_void_p:
    return c.c_void_p(tensor.data_ptr())


def allocate(size: c.c_size_t) -> torch.Tensor:
    return torch.empty(size.value + 1, dtype=torch.uint8, device="cuda")


class Product:
    """Calling it gives the offsets, the columns and the values of `a @ b`."""

    def __init__(self, a: torch.Tensor, b: torch.Tensor, algorithm: str) -> None:
        self.api = c.CDLL("libcusparse.so.12")
        self.handle = self.create("Create")
        self.algorithm, self.share = ALGORITHMS[algorithm]
        self.shape = a.shape[0], b.shape[1]
        self.operands = [
            self.describe(x.shape, x.crow_indices(), x.col_indices(), x.values())
            for x in (a, b)
        ]

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.api, "cusparse" + name)(*arguments):
            raise CusparseError(f"cusparse{name} gave status {status}")

    def create(self, name: str, *arguments: Any) -> c.c_void_p:
        made = c.c_void_p()
        self.call(name, c.byref(made), *arguments)
        return made

    def describe(self, shape: tuple[int, ...], *arrays: torch.Tensor) -> c.c_void_p:
        sizes = map(c.c_int64, (*shape, arrays[-1].numel()))
        types = INDEX_32I, INDEX_32I, BASE_ZERO, R_32F
        return self.create("CreateCsr", *sizes, *map(address, arrays), *types)

    def __call__(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        offsets = torch.empty(self.shape[0] + 1, dtype=torch.int32, device="cuda")
        result = self.describe(self.shape, offsets, offsets[:0], offsets[:0])
        plan = self.create("SpGEMM_createDescr")
        one, zero = c.c_float(1), c.c_float(0)

        def step(name: str, *more: Any) -> None:
            factors = c.byref(one), *self.operands, c.byref(zero), result
            common = NON_TRANSPOSE, NON_TRANSPOSE, *factors, R_32F, self.algorithm
            self.call("SpGEMM_" + name, self.handle, *common, plan, *more)

        try:
            sizes = [c.c_size_t() for _ in range(3)]
            step("workEstimation", c.byref(sizes[0]), None)
            analysis = allocate(sizes[0])
            step("workEstimation", c.byref(sizes[0]), address(analysis))
            if self.algorithm == ALG1:
                step("compute", c.byref(sizes[1]), None)
            else:
                estimate = c.c_float(self.share), c.byref(sizes[2])
                step("estimateMemory", *estimate, None, None)
                spare = allocate(sizes[2])
                step("estimateMemory", *estimate, address(spare), c.byref(sizes[1]))
                del spare
            work = allocate(sizes[1])
            step("compute", c.byref(sizes[1]), address(work))
            counts = [c.c_int64() for _ in range(3)]
            self.call("SpMatGetSize", result, *map(c.byref, counts))
            columns = offsets.new_empty(counts[2].value)
            values = torch.empty_like(columns, dtype=torch.float32)
            self.call(
                "CsrSetPointers", result, *map(address, (offsets, columns, values))
            )
            step("copy")
            return offsets, columns, values
        finally:
            self.call("SpGEMM_destroyDescr", plan)
            self.call("DestroySpMat", result)
