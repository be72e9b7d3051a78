"""Stiff and large models, beside diffrax."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.integrate
import torch

from binding import Call
from formulas import load_jax
from measure import BENCH, Bench, Case, Deferred, time_together
from report import Peer, Result

SOURCE = BENCH / "models.ing"
# Each Lorenz-96 ensemble has this many states in all.
RING_STATES = 1 << 22


@dataclass(frozen=True)
class Rival:
    """How diffrax is to solve a problem."""

    slope: Callable[[Any, Any], Any]
    t1: float
    target: float
    method: str = "Tsit5"
    dt: float | None = None
    # rtol and atol. Without them, every step is dt.
    tolerances: tuple[float, float] | None = (1e-3, 1e-6)
    # For an ensemble, its axis in the start and in the parameter.
    axes: tuple[int | None, int | None] | None = None

    def prepare(self, start: torch.Tensor, parameter: torch.Tensor) -> Deferred:
        jax = load_jax()
        jax.config.update("jax_enable_x64", True)
        # Otherwise its products have only the 10 bits of TF32.
        jax.config.update("jax_default_matmul_precision", "highest")
        import diffrax

        def solve(start: Any, parameter: Any) -> Any:
            real = parameter.dtype.type
            solution = diffrax.diffeqsolve(
                diffrax.ODETerm(lambda _, u, given: self.slope(u, given)),
                getattr(diffrax, self.method)(),
                real(0),
                real(self.t1),
                None if self.dt is None else real(self.dt),
                start,
                parameter,
                stepsize_controller=diffrax.PIDController(*self.tolerances)
                if self.tolerances
                else diffrax.ConstantStepSize(),
                max_steps=20_000,
                throw=False,
            )
            return jax.tree.map(lambda ys: ys[-1], solution.ys), solution.stats[
                "num_steps"
            ]

        solver = jax.jit(jax.vmap(solve, self.axes) if self.axes else solve)
        inputs = jax.tree.map(jax.numpy.from_dlpack, (start, parameter))
        return Deferred(partial(solver, *inputs), jax.block_until_ready)


def race(
    bench: Bench,
    call: Call,
    note: str,
    rival: Rival,
    inputs: tuple[Any, torch.Tensor],
    describe: Callable[[Any], str],
) -> Result:
    """`describe` takes diffrax's end states, as tensors."""
    if not bench.use_jax:
        return Result(time_together({"Ingot": call})["Ingot"], note, [])
    peer = rival.prepare(*inputs)
    times = time_together({"Ingot": call, "diffrax": peer})
    latest: Any = peer.latest
    ends, steps = load_jax().tree.map(torch.from_dlpack, latest)
    remark = f"{describe(ends)}, {count_steps(steps)}"
    return Result(
        times["Ingot"], note, [Peer("diffrax", times["diffrax"], remark, rival.target)]
    )


def count_steps(steps: torch.Tensor) -> str:
    return f"{float(steps.double().mean()):.1f} steps"


def describe_error(error: torch.Tensor, limit: float) -> str:
    if not float(error) <= limit:
        raise AssertionError(f"the error is {float(error):.1e}, above {limit:.0e}")
    return f"error {float(error):.1e}"


def make_call(bench: Bench, name: str, *arguments: torch.Tensor) -> Call:
    call = Call(bench.ingot, bench.ingot.kernel(SOURCE, name), *arguments)
    call.count_launches()
    return call


def rober(bench: Bench) -> Result:
    def slope(xp: Any, u: Any, k: Any) -> Any:
        slow, fast, back = k * u[0], 3e7 * u[1] ** 2, 1e4 * u[1] * u[2]
        return xp.stack([back - slow, slow - fast - back, fast])

    count, stride = 1 << 16, 1 << 14
    k = torch.linspace(0.02, 0.06, count, dtype=torch.float64, device="cuda")
    ends = torch.full((3, count), np.nan, dtype=torch.float64, device="cuda")
    steps = torch.zeros(count, dtype=torch.int32, device="cuda")
    call = make_call(bench, "rober", k, *ends, steps)
    exact = [
        scipy.integrate.solve_ivp(
            lambda _, u, rate=rate: slope(np, u, rate),
            (0, 1e5),
            [1.0, 0, 0],
            "LSODA",
            rtol=1e-11,
            atol=1e-18,
        ).y[:, -1]
        for rate in k[::stride].tolist()
    ]

    def describe(found: torch.Tensor) -> str:
        ratios = found[::stride].cpu() / torch.from_numpy(np.array(exact))
        return describe_error((ratios - 1).abs().max(), 1e-4)

    rival = Rival(
        lambda u, k: slope(load_jax().numpy, u, k),
        1e5,
        500,
        "Kvaerno5",
        1e-4,
        (1e-6, 1e-10),
        (None, 0),
    )
    start = torch.tensor([1.0, 0, 0], dtype=torch.float64, device="cuda")
    note = f"{describe(ends.T)}, {count_steps(steps)}"
    return race(bench, call, note, rival, (start, k), describe)


def linear(shape: tuple[int, ...], target: float, bench: Bench) -> Result:
    """diffrax takes an ensemble as one system, which is its faster way."""
    matrix = torch.randn(shape[-1], shape[-1], device="cuda")
    start = torch.rand(shape, device="cuda")
    ends = torch.full_like(start, np.nan)
    steps = torch.zeros(shape[:-1], dtype=torch.int32, device="cuda")
    call = make_call(bench, "evolve", matrix, start, ends, steps)
    exact = start.double() @ torch.matrix_exp(matrix.double()).T

    def describe(found: torch.Tensor, limit: float = 1e-2) -> str:
        errors = (found - exact).norm(dim=-1) / exact.norm(dim=-1)
        return describe_error(errors.max(), limit)

    rival = Rival(lambda u, A: u @ A.T if u.ndim == 2 else A @ u, 1, target)
    note = f"{describe(ends, 2e-3)}, {count_steps(steps)}"
    return race(bench, call, note, rival, (start, matrix), describe)


def gray_scott(bench: Bench) -> Result:
    def slope(xp: Any, fields: Any) -> Any:
        def laplacian(a: Any) -> Any:
            return (
                sum(xp.roll(a, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * a
            )

        u, v = fields
        made = u * v * v
        return 0.16 * laplacian(u) - made + 0.035 * (1 - u), 0.08 * laplacian(
            v
        ) + made - 0.1 * v

    start = tuple(top * torch.rand(4096, 4096, device="cuda") for top in (1, 0.25))
    ends = torch.full((2, 4096, 4096), np.nan, device="cuda")
    call = make_call(bench, "gray_scott", *start, *ends)

    # Little spreads as far as 32 cells in this time, so a patch has the same middle.
    patch = torch.stack(start)[:, :96, :96].double().cpu().numpy()
    exact = scipy.integrate.solve_ivp(
        lambda _, y: np.ravel(slope(np, y.reshape(patch.shape))),
        (0, 50),
        patch.ravel(),
        rtol=1e-8,
        atol=1e-10,
        t_eval=[50],
    ).y.reshape(patch.shape)

    def describe(found: Any) -> str:
        middle = torch.stack(list(found))[:, 32:64, 32:64].cpu()
        errors = middle - torch.from_numpy(exact[:, 32:64, 32:64])
        return describe_error(errors.abs().max(), 1e-3)

    rival = Rival(
        lambda y, _: slope(load_jax().numpy, y), 50, 2.5, dt=0.5, tolerances=None
    )
    return race(bench, call, describe(ends), rival, (start, ends[0, 0]), describe)


def lorenz96(size: int, bench: Bench) -> Result:
    def slope(xp: Any, u: Any) -> Any:
        return (xp.roll(u, -1) - xp.roll(u, 2)) * xp.roll(u, 1) - u + 8

    start = 8 + torch.randn(RING_STATES // size, size, device="cuda")
    ends = torch.full_like(start, np.nan)
    steps = torch.zeros(len(start), dtype=torch.int32, device="cuda")
    call = make_call(bench, "lorenz96", start, ends, steps)
    sample = list(range(0, len(start), len(start) // 4))
    exact = [
        scipy.integrate.solve_ivp(
            lambda _, u: slope(np, u), (0, 1), u, "DOP853", rtol=1e-10, atol=1e-10
        ).y[:, -1]
        for u in start[sample].double().cpu().numpy()
    ]

    def describe(found: torch.Tensor) -> str:
        errors = found[sample].cpu() - torch.from_numpy(np.array(exact))
        return describe_error(errors.square().mean().sqrt(), 1e-2)

    rival = Rival(
        lambda u, _: slope(load_jax().numpy, u),
        1,
        1,
        tolerances=(1e-5, 1e-5),
        axes=(0, None),
    )
    note = f"{describe(ends)}, {count_steps(steps)}"
    return race(bench, call, note, rival, (start, start[0]), describe)


CASES: dict[str, Case] = {
    "rober_f64": rober,
    "linear_10000": partial(linear, (10_000, 1000), 1.1),
    "linear_one": partial(linear, (1000,), 4),
    "gray_scott_4096": gray_scott,
}
for states in (4, 16, 24, 32, 40, 41, 64, 256, 1024, 4096):
    CASES[f"lorenz96_{states}"] = partial(lorenz96, states)
