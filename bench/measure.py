"""Checking and timing, done the same way for Ingot and its peers."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from binding import Ingot
from report import Peer, Result

BENCH = Path(__file__).resolve().parent
EXAMPLES = BENCH.parent / "examples"

SAMPLES = 7
SAMPLE_MS = 25.0

# A kernel that is bound by memory should reach this share of the speed of a copy
# and of the best peer, since at the memory's limit all of them tie.
COPY_TARGET = 0.97
TIE_TARGET = 0.98

Work = Callable[[], object]


@dataclass(frozen=True)
class Bench:
    """What a case is given."""

    ingot: Ingot
    use_torch_compile: bool
    use_jax: bool


@dataclass
class Deferred:
    """Work that may not have reached the device when the call returns."""

    start: Work
    wait_for: Callable[[object], object]
    latest: object = None

    def __call__(self) -> object:
        self.latest = self.start()
        return self.latest

    def wait(self) -> None:
        self.wait_for(self.latest)


Case = Callable[[Bench], Result]


def require_close(
    what: str, found: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float
) -> None:
    """NaN is close to nothing."""
    wrong = ~torch.isclose(found, expected, rtol=rtol, atol=atol).flatten()
    if wrong.any():
        first = int(wrong.byte().argmax())
        raise AssertionError(
            f"{what}: element {first} is {float(found.flatten()[first])}, "
            f"not {float(expected.flatten()[first])}"
        )


def time_once(work: Work, calls: int) -> float:
    """Milliseconds per call, by the host's clock, from idle device to idle device."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    if isinstance(work, Deferred):
        work.wait()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3 / calls


def time_together(
    contenders: dict[str, Work], sample_ms: float = SAMPLE_MS
) -> dict[str, float]:
    """The median milliseconds per warm call of each contender.

    They take turns, so that a drift in the GPU's clock affects all alike.
    """
    calls = {}
    for name, work in contenders.items():
        work()
        calls[name] = max(1, round(sample_ms / time_once(work, 2)))
    rounds = [
        {name: time_once(work, calls[name]) for name, work in contenders.items()}
        for _ in range(SAMPLES)
    ]
    return {name: statistics.median(times[name] for times in rounds) for name in calls}


def time_memory_bound(ingot: Work, peers: dict[str, Work], traffic: int) -> Result:
    """Times kernels that read and write `traffic` bytes, beside a copy of as many."""
    source = torch.rand(traffic // 8, device="cuda")
    target = torch.empty_like(source)
    times = time_together(
        {"Ingot": ingot, "device copy": lambda: target.copy_(source), **peers}
    )
    rates = {name: f"{traffic / ms / 1e6:.0f} GB/s" for name, ms in times.items()}
    targets = {"device copy": COPY_TARGET} | dict.fromkeys(peers, TIE_TARGET)
    return Result(
        times["Ingot"],
        rates["Ingot"],
        [Peer(name, times[name], rates[name], goal) for name, goal in targets.items()],
    )
