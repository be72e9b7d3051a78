"""Every benchmark, by name. Each checks its results before it times anything."""

from measure import Case

from . import adam, descend, lorenz

CASES: dict[str, Case] = adam.CASES | descend.CASES | lorenz.CASES
