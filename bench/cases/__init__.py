"""Every benchmark, by name. Each checks its results before it times anything."""

from measure import Case

from . import adam, awkward, dense, descend, first_call, lorenz

DEFAULT_CASES: dict[str, Case] = (
    dense.CASES | adam.CASES | first_call.CASES | descend.CASES | lorenz.CASES
)
CASES: dict[str, Case] = DEFAULT_CASES | awkward.CASES
