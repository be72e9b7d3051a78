"""Sparse arithmetic as the manual states it, on a value and a presence bit for each
position, and random expressions to try it on."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Booleans = NDArray[np.bool_]
FORMATS = ["csr", "csc", "coo"]


@dataclass(frozen=True)
class Matrix:
    """An expression's text, and what it means. `value` is 0 where it is absent."""

    text: str
    value: Doubles
    present: Booleans


def make(text: str, value: Doubles, present: Booleans) -> Matrix:
    return Matrix(text, np.where(present, value, 0.0), present)


def rank(a: Matrix) -> NDArray[np.intp]:
    """Each entry's place in its row: NaNs first, then by value, then by column."""
    keys = (np.nan_to_num(-a.value, posinf=np.inf, neginf=-np.inf), ~np.isnan(a.value))
    return np.lexsort((*keys, ~a.present)).argsort()


def draw(
    rng: random.Random, leaves: list[Matrix], dense: dict[str, Doubles], depth: int
) -> Matrix:
    """A sparse expression of square `leaves`, and of `dense` ones that broadcast."""
    if depth == 0:
        return rng.choice(leaves)
    a, b = (draw(rng, leaves, dense, rng.randrange(depth)) for _ in range(2))
    name, factor = rng.choice(list(dense.items()))
    rows, columns = np.indices(a.value.shape)
    either, both = a.present | b.present, a.present & b.present
    with np.errstate(all="ignore"):
        choices = [
            (f"({a.text} + {b.text})", a.value + b.value, either),
            (f"({a.text} - {b.text})", a.value - b.value, either),
            (f"maximum({a.text}, {b.text})", np.maximum(a.value, b.value), either),
            (f"({a.text} * {b.text})", a.value * b.value, both),
            (f"({a.text} * {name})", a.value * factor, a.present),
            (
                f"({a.text} * ({b.text} + {name}))",
                a.value * (b.value + factor),
                a.present,
            ),
            (f"abs({a.text})", abs(a.value), a.present),
            (f"{a.text}.T", a.value.T, a.present.T),
            (f"f64(pattern({a.text}))", np.ones_like(a.value), a.present),
            (f"keep({a.text}, {b.text} > 0)", a.value, a.present & (b.value > 0)),
            (f"keep({a.text}, {name} < 2)", a.value, a.present & (factor < 2)),
            (f"tril({a.text}, 1)", a.value, a.present & (columns - rows <= 1)),
            (f"triu({a.text})", a.value, a.present & (columns >= rows)),
            (f"offdiag({a.text})", a.value, a.present & (columns != rows)),
            (f"{rng.choice(FORMATS)}({a.text})", a.value, a.present),
            (f"{a.text}[::-1]", a.value[::-1], a.present[::-1]),
            (f"topk({a.text}, 3)", a.value, a.present & (rank(a) < 3)),
        ]
    return make(*rng.choice(choices))


def multiply(a: Matrix, x: Doubles) -> Doubles:
    """`a @ x` for a matrix `x`, in which absent times anything is absent."""
    with np.errstate(all="ignore"):
        terms = np.where(a.present[:, :, None], a.value[:, :, None] * x, 0)
        total: Doubles = terms.sum(1)
    return total
