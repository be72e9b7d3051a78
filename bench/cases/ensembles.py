"""Ensembles by Tsit5, beside the CUDA kernels of ensembles.cu."""

from dataclasses import dataclass
from functools import partial

import cupy
import numpy as np
import torch

from binding import FAST_MATH, Call
from lorenz import FIRST_STEP, solve_with_scipy
from measure import BENCH, Bench, Case, Work, require_close, time_together
from report import Peer, Result

SOURCE = BENCH / "ensembles.ing"
MANY, FEWER = 1 << 22, 1 << 20
BLOCK_SIZE = 128
TUNED_BLOCKS_PER_MULTIPROCESSOR = 12
SAMPLE_SIZE = 256
# Rounding and step control alone can move the error by this factor.
EQUAL_ERROR_FACTOR = 2.0
SAVES = 128


@dataclass(frozen=True)
class Problem:
    model: str
    real: str
    t1: float
    dt: float = FIRST_STEP
    # Both rtol and atol. Without one, every step is dt.
    tol: float | None = None
    flags: int = 0


class Contender:
    """Solves when it is called. `inputs` has the trajectories along its last axis."""

    work: Work

    def __init__(self, problem: Problem, inputs: torch.Tensor) -> None:
        shape = (3 if problem.model == "Lorenz" else 4, inputs.shape[-1])
        self.ends = torch.full(shape, np.nan, dtype=inputs.dtype, device="cuda")
        self.steps = torch.zeros(shape[1], dtype=torch.int32, device="cuda")

    def describe_steps(self) -> str:
        return f"{float(self.steps.double().mean()):.1f} steps"


class IngotContender(Contender):
    def __init__(self, bench: Bench, problem: Problem, inputs: torch.Tensor) -> None:
        super().__init__(problem, inputs)
        name = "fixed" if problem.tol is None else "adapt"
        name = "kepler" if problem.model == "Kepler" else name
        kernel = bench.ingot.kernel(SOURCE, name, flags=problem.flags)
        tolerance = [] if problem.tol is None else [problem.tol]
        self.status = torch.full_like(self.steps, -1)
        outputs = [*self.ends, self.status, self.steps]
        call = Call(
            bench.ingot, kernel, inputs, problem.t1, problem.dt, *tolerance, *outputs
        )
        call.run_as_one_launch()
        if failures := int(((self.status < 0) | (self.status > 1)).sum()):
            raise AssertionError(f"{failures} trajectories failed")
        self.work = call


class CudaContender(Contender):
    def __init__(self, name: str, problem: Problem, inputs: torch.Tensor) -> None:
        super().__init__(problem, inputs)
        options = (
            "--std=c++17",
            f"-DREAL={'float' if problem.real == 'float32' else 'double'}",
            f"-DMODEL={problem.model}",
            f"-DADAPTIVE={int(problem.tol is not None)}",
        )
        kernel = cupy.RawKernel((BENCH / "ensembles.cu").read_text(), name, options)
        count = len(self.steps)
        arguments = (
            cupy.from_dlpack(inputs),
            np.int32(count),
            *np.array([problem.t1, problem.dt, problem.tol or 0], problem.real),
            cupy.from_dlpack(self.ends),
            cupy.from_dlpack(self.steps),
        )
        multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
        taken = cupy.zeros(1, np.int32)

        def plain() -> None:
            kernel((-(-count // BLOCK_SIZE),), (BLOCK_SIZE,), arguments)

        def tuned() -> None:
            taken.fill(0)
            blocks = TUNED_BLOCKS_PER_MULTIPROCESSOR * multiprocessors
            kernel((blocks,), (BLOCK_SIZE,), (*arguments, taken))

        self.work = {"plain": plain, "tuned": tuned}[name]
        self.work()


def make_rho(problem: Problem) -> torch.Tensor:
    """Over a longer span it is wider and shuffled, so that step counts are uneven."""
    if problem.t1 > 1:
        rho = np.random.default_rng(0).uniform(0, 200, FEWER)
    else:
        rho = np.linspace(0, 21, MANY)
    return torch.from_numpy(rho.astype(problem.real)).cuda()


def make_orbits() -> torch.Tensor:
    scales = np.array([[2], [2], [1], [1.5]])
    return torch.from_numpy(
        np.random.default_rng(0).random((4, FEWER)) * scales + 1
    ).cuda()


def lorenz(problem: Problem, error_limit: float, target: float, bench: Bench) -> Result:
    rho = make_rho(problem)
    contenders: dict[str, Contender] = {"Ingot": IngotContender(bench, problem, rho)}
    contenders |= {
        name: CudaContender(name, problem, rho) for name in ("plain", "tuned")
    }

    def check(what: str, found: torch.Tensor, expected: torch.Tensor) -> float:
        each = (found - expected).abs().amax(0) / (1 + expected.abs().amax(0))
        # Over the longer span many trajectories are chaotic, and no two solvers agree.
        error = float(each.median() if problem.t1 > 1 else each.max())
        if not error <= error_limit:
            raise AssertionError(f"{what}: {error=:.1e} > {error_limit:.0e}")
        return error

    sample = torch.from_numpy(
        np.linspace(0, len(rho) - 1, SAMPLE_SIZE, dtype=int)
    ).cuda()
    exact = solve_with_scipy(rho[sample].double().cpu().numpy(), problem.t1)
    errors, notes = {}, {}
    for name, contender in contenders.items():
        found = contender.ends[:, sample].cpu()
        errors[name] = check(f"{name} against SciPy", found, torch.from_numpy(exact))
        notes[name] = f"error {errors[name]:.1e}, {contender.describe_steps()}"
    check("Ingot against plain", contenders["Ingot"].ends, contenders["plain"].ends)

    times = time_together({name: each.work for name, each in contenders.items()})
    peers = [
        Peer(
            f"{name} CUDA",
            times[name],
            notes[name],
            goal,
            is_comparable=errors["Ingot"] <= EQUAL_ERROR_FACTOR * errors[name],
        )
        for name, goal in (("plain", 1.0), ("tuned", target))
    ]
    return Result(times["Ingot"], notes["Ingot"], peers)


def find_invariants(states: torch.Tensor) -> torch.Tensor:
    """The angular momentum and the eccentricity vector, which fix an orbit."""
    x, vx, y, vy = states
    momentum, r = x * vy - y * vx, torch.hypot(x, y)
    return torch.stack([momentum, momentum * vy - x / r, -momentum * vx - y / r])


def kepler(problem: Problem, targets: dict[str, float], bench: Bench) -> Result:
    starts = make_orbits()
    own = IngotContender(bench, problem, starts)
    peers = {name: CudaContender(name, problem, starts) for name in ("plain", "tuned")}

    square = own.ends[0] ** 2 + own.ends[2] ** 2
    has_stopped = own.status == 1
    edge = torch.where(square > 100, 5000.0, 4.5).double()
    require_close("the event", square[has_stopped], edge[has_stopped], 1e-11, 0)
    for name, peer in peers.items():
        if float((own.steps == peer.steps).double().mean()) < 0.9999:
            raise AssertionError(f"{name} stops in other steps")
        # A peer runs on to the end of its step, but along the same orbit.
        require_close(
            name, find_invariants(own.ends), find_invariants(peer.ends), 0, 1e-10
        )

    times = time_together(
        {"Ingot": own.work} | {name: peer.work for name, peer in peers.items()}
    )
    return Result(
        times["Ingot"],
        own.describe_steps(),
        [
            Peer(f"{name} CUDA", times[name], peer.describe_steps(), targets.get(name))
            for name, peer in peers.items()
        ],
    )


def lorenz_saved(bench: Bench) -> Result:
    """Whole paths, beside the time that merely filling their arrays takes."""
    rho = torch.linspace(0, 21, FEWER, device="cuda")
    times = torch.linspace(0, 1, SAVES, device="cuda")
    paths = torch.full((3, FEWER, SAVES), np.nan, device="cuda")
    call = Call(bench.ingot, bench.ingot.kernel(SOURCE, "paths"), rho, times, *paths)
    call.run_as_one_launch()
    stride = FEWER // SAMPLE_SIZE
    for slot in (1, SAVES // 2, SAVES - 1):
        exact = solve_with_scipy(
            rho[::stride].double().cpu().numpy(), float(times[slot])
        )
        found = paths[:, ::stride, slot].double().cpu()
        require_close(f"save {slot}", found, torch.from_numpy(exact), 1e-3, 1e-3)
    taken = time_together({"Ingot": call, "fill": lambda: paths.fill_(0)})
    rate = f"{paths.nbytes / taken['Ingot'] / 1e6:.0f} GB/s"
    return Result(taken["Ingot"], rate, [Peer("a fill", taken["fill"])])


def lorenz_billion(bench: Bench) -> Result:
    """The mean, the spread and a histogram of results that are never stored."""
    average, spread = (torch.zeros((), device="cuda") for _ in range(2))
    counts = torch.zeros(64, dtype=torch.int64, device="cuda")
    kernel = bench.ingot.kernel(SOURCE, "statistics")
    call = Call(bench.ingot, kernel, 10**9, average, spread, counts)
    ms = time_together({"Ingot": call})["Ingot"]
    nodes, weights = np.polynomial.legendre.leggauss(64)
    z = solve_with_scipy(10.5 * (nodes + 1), 1.0)[2]
    exact = torch.tensor(weights @ z / 2, dtype=torch.float32)
    require_close("the mean", average.cpu(), exact, 1e-4, 0)
    if int(counts.sum()) != 10**9:
        raise AssertionError(f"the histogram counts {int(counts.sum())}")
    return Result(ms, "", [])


ORBITS = partial(Problem, "Kepler", "float64", 100.0, 0.01)
CASES: dict[str, Case] = {
    name: partial(lorenz, Problem("Lorenz", real, t1, tol=tol), error_limit, target)
    for name, real, t1, tol, error_limit, target in [
        ("lorenz_fixed_f32", "float32", 1.0, None, 1e-4, 1.1),
        ("lorenz_fixed_f64", "float64", 1.0, None, 1e-10, 1.0),
        ("lorenz_adapt_f32", "float32", 1.0, 1e-6, 1e-4, 1 / 1.05),
        ("lorenz_adapt_f64", "float64", 1.0, 1e-8, 1e-6, 1 / 1.05),
        ("lorenz_mixed_f64", "float64", 10.0, 1e-8, 1e-2, 1 / 1.05),
    ]
}
CASES["lorenz_saved_f32"] = lorenz_saved
CASES["lorenz_billion_f32"] = lorenz_billion
CASES["kepler_fixed_f64"] = partial(kepler, ORBITS(), {"plain": 1.25})
CASES["kepler_fast_math"] = partial(
    kepler, ORBITS(flags=FAST_MATH), {"tuned": 1 / 1.25}
)
