# REQUIRES: device-cuda
# Racecheck would take too long, and sees the same schedules at smaller sizes.
# UNSUPPORTED: racecheck
# RUN: %python %s
"""Arrays of more than 2^31 elements, and a sum of 2^30 f32 values.

Inputs are expressions and results are reductions, so nothing large reaches a file.
"""

import numpy as np
from harness import evaluate, run, same

ROWS, COLUMNS = 65536, 32769


def check_outer_sum():
    """Never stored. Each element is its own position, so none can stand in for another."""
    count = ROWS * COLUMNS
    results = run(
        """kernel test(column, row, out total, out last, out position, out row_ends) {
          let grid = column[:, None] + row
          total = sum(grid)
          last = max(grid)
          position = argmax(grid)
          row_ends = max(grid, axis = 1)
        }""",
        column=f"arange({ROWS}) * {COLUMNS}",
        row=f"arange({COLUMNS})",
    )
    same(results["total"], np.int64(count * (count - 1) // 2))
    same(results["last"], np.int64(count - 1))
    same(results["position"], np.int64(count - 1))
    same(results["row_ends"], np.arange(1, ROWS + 1) * COLUMNS - 1)


def check_stored_bytes():
    """An argument is stored: one kernel writes it, and this one reads it back."""
    column, row = np.arange(ROWS) % 127, np.arange(COLUMNS) % 113
    wrong, wrong_transposed, row_sums, column_sums, last_row = evaluate(
        [
            "sum(grid != column[:, None] + row)",
            "sum(grid.T != row[:, None] + column)",
            "sum(grid, axis = 1)",
            "sum(grid, axis = 0)",
            "grid[-1]",
        ],
        grid=f"u8(arange({ROWS}) % 127)[:, None] + u8(arange({COLUMNS}) % 113)",
        column=column.astype(np.uint8),
        row=row.astype(np.uint8),
    )
    same(wrong, np.int64(0))
    same(wrong_transposed, np.int64(0))
    same(row_sums, column * COLUMNS + row.sum())
    same(column_sums, row * ROWS + column.sum())
    same(last_row, (column[-1] + row).astype(np.uint8))


def check_row_sums():
    """More than 2^32 elements, both stored and not."""
    stored, computed = evaluate(
        ["sum(x, axis = 1)", "sum(ones([50000, 100000], dtype = f32), axis = 1)"],
        x="ones([50000, 100000], dtype = u8)",
    )
    same(stored, np.full(50_000, 100_000))
    same(computed, np.full(50_000, 100_000, np.float32))


def check_accuracy():
    """Adding these one by one in f32 would stall at about 2^24."""
    count, period = 1 << 30, 1024
    terms = np.arange(period, dtype=np.float32) / period + np.float32(0.1)
    average = terms.mean(dtype=np.float64)
    total, mean = evaluate(
        ["sum(x)", "mean(x)"], x=f"f32(arange({count}) % {period}) / {period} + 0.1"
    )
    assert total.dtype == mean.dtype == np.float32
    np.testing.assert_allclose(total, average * count, rtol=1e-6)
    np.testing.assert_allclose(mean, average, rtol=1e-6)


check_outer_sum()
check_stored_bytes()
check_row_sums()
check_accuracy()
