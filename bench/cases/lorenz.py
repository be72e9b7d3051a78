"""Lorenz ensembles by Tsit5, beside the CUDA kernels of lorenz.cu."""

from dataclasses import dataclass
from functools import partial

import cupy
import numpy as np
import scipy.integrate
import torch
from numpy.typing import NDArray

from binding import Call
from measure import BENCH, Bench, Case, Work, time_together
from report import Peer, Result

Doubles = NDArray[np.float64]

DT = 1e-3
BLOCK_SIZE = 128
TUNED_BLOCKS_PER_MULTIPROCESSOR = 12
SAMPLE_SIZE = 256
# Rounding and step control alone can move the error by this factor.
EQUAL_ERROR_FACTOR = 2.0


@dataclass(frozen=True)
class Ensemble:
    real: str
    # Both rtol and atol. Without one, every step is DT.
    tol: float | None
    # The largest error that is still a right answer.
    error_limit: float
    # A longer span and a shuffled, wider rho, so that step counts are uneven.
    is_mixed: bool = False

    @property
    def t1(self) -> float:
        return 10.0 if self.is_mixed else 1.0

    def make_rho(self) -> torch.Tensor:
        if self.is_mixed:
            rho = np.random.default_rng(0).uniform(0, 200, 1 << 20)
        else:
            rho = np.linspace(0, 21, 1 << 22)
        return torch.from_numpy(rho.astype(self.real)).cuda()

    def measure_error(self, found: torch.Tensor, expected: torch.Tensor) -> float:
        """The largest error of any trajectory, relative to its size.

        In a mixed ensemble it is the median, since many trajectories are chaotic,
        and no two solvers agree on those.
        """
        errors = (found - expected).abs().amax(0) / (1 + expected.abs().amax(0))
        return float(errors.median() if self.is_mixed else errors.max())


class Solution:
    """Where a contender writes."""

    def __init__(self, rho: torch.Tensor) -> None:
        self.ends = torch.full((3, len(rho)), np.nan, dtype=rho.dtype, device="cuda")
        self.steps = torch.zeros(len(rho), dtype=torch.int32, device="cuda")


def solve_with_scipy(rho: Doubles, t1: float) -> Doubles:
    """The end states, 3 x len(rho). The trajectories are solved as one system."""

    def slope(_: float, state: Doubles) -> Doubles:
        x, y, z = state.reshape(3, -1)
        return np.concatenate([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z])

    start = np.repeat([1.0, 0.0, 0.0], len(rho))
    solution = scipy.integrate.solve_ivp(
        slope, (0, t1), start, "DOP853", t_eval=[t1], rtol=1e-13, atol=1e-13
    )
    return np.asarray(solution.y).reshape(3, -1)


def run_ingot(
    bench: Bench, ensemble: Ensemble, rho: torch.Tensor, into: Solution
) -> Work:
    """Solves once, and returns a way to do so again."""
    name = "fixed" if ensemble.tol is None else "adapt"
    tolerance = [] if ensemble.tol is None else [ensemble.tol]
    status = torch.full_like(into.steps, -1)
    kernel = bench.ingot.kernel(BENCH / "lorenz.ing", name)
    inputs = [rho, ensemble.t1, DT, *tolerance]
    call = Call(bench.ingot, kernel, *inputs, *into.ends, status, into.steps)
    call.run_as_one_launch()
    if failures := int(status.count_nonzero()):
        raise AssertionError(f"{failures} trajectories did not reach t1")
    return call


def run_cuda(name: str, ensemble: Ensemble, rho: torch.Tensor, into: Solution) -> Work:
    """Solves once with a kernel of lorenz.cu, and returns a way to do so again."""
    options = (
        "--std=c++17",
        f"-DREAL={'float' if ensemble.real == 'float32' else 'double'}",
        f"-DADAPTIVE={int(ensemble.tol is not None)}",
    )
    kernel = cupy.RawKernel((BENCH / "lorenz.cu").read_text(), name, options)
    arguments = (
        cupy.from_dlpack(rho),
        np.int32(len(rho)),
        *np.array([ensemble.t1, DT, ensemble.tol or 0], ensemble.real),
        cupy.from_dlpack(into.ends),
        cupy.from_dlpack(into.steps),
    )
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    taken = cupy.zeros(1, np.int32)

    def plain() -> None:
        kernel((-(-len(rho) // BLOCK_SIZE),), (BLOCK_SIZE,), arguments)

    def tuned() -> None:
        taken.fill(0)
        blocks = TUNED_BLOCKS_PER_MULTIPROCESSOR * multiprocessors
        kernel((blocks,), (BLOCK_SIZE,), (*arguments, taken))

    work = {"plain": plain, "tuned": tuned}[name]
    work()
    return work


def lorenz(ensemble: Ensemble, bench: Bench) -> Result:
    rho = ensemble.make_rho()
    solutions = {name: Solution(rho) for name in ("Ingot", "plain", "tuned")}
    contenders = {"Ingot": run_ingot(bench, ensemble, rho, solutions["Ingot"])}
    for name in ("plain", "tuned"):
        contenders[name] = run_cuda(name, ensemble, rho, solutions[name])

    def check(what: str, found: torch.Tensor, expected: torch.Tensor) -> float:
        error = ensemble.measure_error(found, expected)
        if not error <= ensemble.error_limit:
            raise AssertionError(f"{what}: {error=:.1e} > {ensemble.error_limit:.0e}")
        return error

    sample = torch.from_numpy(np.linspace(0, len(rho) - 1, SAMPLE_SIZE, dtype=int))
    sample = sample.cuda()
    exact = solve_with_scipy(rho[sample].double().cpu().numpy(), ensemble.t1)
    errors, notes = {}, {}
    for name, solution in solutions.items():
        found = solution.ends[:, sample].cpu()
        errors[name] = check(f"{name} against SciPy", found, torch.from_numpy(exact))
        steps = float(solution.steps.double().mean())
        notes[name] = f"error {errors[name]:.1e}, {steps:.1f} steps"
    check("Ingot against plain", solutions["Ingot"].ends, solutions["plain"].ends)

    times = time_together(contenders)
    peers = [
        Peer(
            f"{name} CUDA",
            times[name],
            notes[name],
            target,
            is_comparable=errors["Ingot"] <= EQUAL_ERROR_FACTOR * errors[name],
        )
        for name, target in (("plain", 1.0), ("tuned", None))
    ]
    return Result(times["Ingot"], notes["Ingot"], peers)


ENSEMBLES = {
    "lorenz_fixed_f32": Ensemble("float32", tol=None, error_limit=1e-4),
    "lorenz_fixed_f64": Ensemble("float64", tol=None, error_limit=1e-10),
    "lorenz_adapt_f32": Ensemble("float32", tol=1e-6, error_limit=1e-4),
    "lorenz_adapt_f64": Ensemble("float64", tol=1e-8, error_limit=1e-6),
    "lorenz_mixed_f64": Ensemble("float64", tol=1e-8, error_limit=1e-2, is_mixed=True),
}
CASES: dict[str, Case] = {
    name: partial(lorenz, ensemble) for name, ensemble in ENSEMBLES.items()
}
