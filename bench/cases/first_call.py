"""The wait for a kernel that no cache holds, after an unrelated one has run."""

import time
import uuid
from collections import defaultdict
from contextlib import ExitStack
from statistics import geometric_mean

import torch

from binding import Call
from formulas import SOURCE, Workload
from measure import Bench, Case, time_once
from report import Peer, Result

from .dense import WORKLOADS

TIMED = ["affine_tanh", "softmax_rows", "distance"]
UNRELATED = ("row_sum", [(512, 512)])
TARGETS = {"torch.compile": 10.0, "jax.jit": 2.0}
PTX_LIMIT_MS = 30.0


def compile_afresh(workload: Workload) -> Call:
    """Under a new name, so that not even the driver has seen the code before."""
    name = f"{workload.name}_{uuid.uuid4().hex}"
    text = SOURCE.read_text().replace(f"kernel {workload.name}(", f"kernel {name}(")
    return workload.bind(workload.bench.ingot.kernel(SOURCE, name, text))


def time_first_calls(workload: Workload) -> dict[str, float]:
    start = time.perf_counter()
    call = compile_afresh(workload)
    call()
    workload.bench.ingot.wait()
    times = {"Ingot": (time.perf_counter() - start) * 1e3}
    workload.check("Ingot", workload.outputs)
    with ExitStack() as stack:
        if workload.bench.use_torch_compile:
            stack.enter_context(torch.compiler.config.patch(force_disable_caches=True))
        for name, work in workload.compiling_peers().items():
            times[name] = time_once(work, 1)
    return times


def time_to_ptx(workload: Workload) -> float:
    return time_once(lambda: compile_afresh(workload).emit("ptx"), 1)


def list_each(times: list[float]) -> str:
    return ", ".join(f"{name} {ms:.1f}" for name, ms in zip(TIMED, times, strict=True))


def first_call(bench: Bench) -> Result:
    time_first_calls(Workload(bench, *UNRELATED))
    times: dict[str, list[float]] = defaultdict(list)
    for case in TIMED:
        for name, ms in time_first_calls(Workload(bench, *WORKLOADS[case])).items():
            times[name].append(ms)
    own = times.pop("Ingot")
    return Result(
        geometric_mean(own),
        f"geometric mean of {list_each(own)}",
        [
            Peer(name, geometric_mean(each), list_each(each), TARGETS[name])
            for name, each in times.items()
        ],
    )


def first_call_ptx(bench: Bench) -> Result:
    Workload(bench, *UNRELATED).checked_call()
    times = [time_to_ptx(Workload(bench, *WORKLOADS[case])) for case in TIMED]
    limit = Peer("limit", PTX_LIMIT_MS, target=1.0)
    return Result(max(times), f"the slowest of {list_each(times)}", [limit])


CASES: dict[str, Case] = {"first_call": first_call, "first_call_ptx": first_call_ptx}
