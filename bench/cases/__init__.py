"""Every benchmark, by name. Each checks its results before it times anything."""

from measure import Case

from . import (
    adam,
    adam_many,
    awkward,
    boosting,
    call_cost,
    dense,
    descend,
    ensembles,
    first_call,
    first_solve,
    models,
    patterns,
    products,
    sparse,
)

DEFAULT_CASES: dict[str, Case] = (
    dense.CASES
    | adam.CASES
    | adam_many.CASES
    | call_cost.CASES
    | first_call.CASES
    | descend.CASES
    | sparse.CASES
    | products.CASES
    | ensembles.CASES
    | models.CASES
    | first_solve.CASES
)
CASES: dict[str, Case] = DEFAULT_CASES | patterns.CASES | awkward.CASES | boosting.CASES
