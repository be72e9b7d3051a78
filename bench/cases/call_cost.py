"""What a warm call costs. CallCost.cpp measures one from C++."""

import subprocess
import sys

import torch

from measure import Bench, Case, require_close, time_together
from report import Peer, Result

ALLOWANCE_MS = 0.001


def call_cost(bench: Bench) -> Result:
    program = bench.ingot.library.parent.parent / "bin" / "ingot-call-cost"
    run = subprocess.run(
        [program, f"cuda:{torch.cuda.current_device()}"],
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode != 0:
        raise AssertionError(run.stderr.strip())
    own, bare = map(float, run.stdout.split())
    return Result(
        own,
        f"{(own - bare) * 1e3:+.2f} us beside a bare launch",
        [
            Peer("bare launch", bare),
            Peer("that plus 1 us", bare + ALLOWANCE_MS, target=1.0),
        ],
    )


def call_from_python(bench: Bench) -> Result:
    """Each call makes a new result, as PyTorch's does."""
    sys.path.append(str(bench.ingot.library.parent.parent / "python"))
    import ingot

    source = "kernel k(x, a, b, out y) { y = tanh(a * x + b) }"
    kernel = ingot.compile(source, f"cuda:{torch.cuda.current_device()}").k
    x, a, b = torch.rand(3, 1024, device="cuda")
    require_close("the result", kernel(x, a, b), torch.tanh(a * x + b), 1e-5, 1e-6)
    times = time_together(
        {"Ingot": lambda: kernel(x, a, b), "eager": lambda: torch.tanh(a * x + b)}
    )
    return Result(times["Ingot"], "", [Peer("PyTorch", times["eager"], target=1.0)])


CASES: dict[str, Case] = {"call_cost": call_cost, "call_from_python": call_from_python}
