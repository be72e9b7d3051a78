"""One step of Adam on dense f32 arrays, which is bound by memory."""

import numpy as np
import torch

from binding import Call
from measure import EXAMPLES, Bench, Case, Work, require_close, time_memory_bound
from report import Result

SIZE = 1 << 27
# It reads w, m, v and g, and writes all but g.
TRAFFIC = 7 * 4 * SIZE
# The defaults of both examples/adam.ing and PyTorch.
LR, B1, B2, EPS = 1e-3, 0.9, 0.999, 1e-8
CHECKED_STEPS = 3
# (rtol, atol). A step moves w by about LR, which a relative bound on w would miss.
TOLERANCES = {"w": (0.0, 1e-6), "m": (1e-4, 0.0), "v": (1e-4, 0.0)}


def run_numpy(start: torch.Tensor, gradient: torch.Tensor) -> dict[str, torch.Tensor]:
    """The state after the checked steps, computed in f64."""
    w, g = start.double().cpu().numpy(), gradient.double().cpu().numpy()
    m, v = np.zeros(len(w)), np.zeros(len(w))
    for step in range(1, CHECKED_STEPS + 1):
        m += (1 - B1) * (g - m)
        v += (1 - B2) * (g * g - v)
        w -= LR / (1 - B1**step) * m / (np.sqrt(v / (1 - B2**step)) + EPS)
    state = {"w": w, "m": m, "v": v}
    return {name: torch.from_numpy(x).float().cuda() for name, x in state.items()}


def step_in_torch(
    w: torch.Tensor, m: torch.Tensor, v: torch.Tensor, g: torch.Tensor
) -> None:
    """What torch.compile is given."""
    m.copy_(B1 * m + (1 - B1) * g)
    v.copy_(B2 * v + (1 - B2) * g * g)
    w -= LR * (m / (1 - B1)) / (torch.sqrt(v / (1 - B2)) + EPS)


def adam(bench: Bench) -> Result:
    w, g = (torch.rand(SIZE, device="cuda") + 0.1 for _ in range(2))
    m, v = torch.zeros_like(w), torch.zeros_like(w)
    sample = torch.cat([torch.arange(0, SIZE, 4099), torch.arange(SIZE - 64, SIZE)])
    sample = sample.cuda()
    from_numpy = run_numpy(w[sample], g[sample])

    peer_w = w.clone()
    peer_w.grad = g
    optimizer = torch.optim.Adam([peer_w], fused=True)
    kernel = bench.ingot.kernel(EXAMPLES / "adam.ing", "adam")
    for step in range(1, CHECKED_STEPS + 1):
        call = Call(bench.ingot, kernel, w, m, v, g, step)
        call.run_as_one_launch()
        optimizer.step()

    moments = optimizer.state[peer_w]
    from_torch = {"w": peer_w, "m": moments["exp_avg"], "v": moments["exp_avg_sq"]}
    for name, found in {"w": w, "m": m, "v": v}.items():
        bounds = TOLERANCES[name]
        require_close(f"{name} against NumPy", found[sample], from_numpy[name], *bounds)
        require_close(f"{name} against PyTorch", found, from_torch[name], *bounds)

    peers: dict[str, Work] = {"PyTorch fused": optimizer.step}
    if bench.use_torch_compile:
        compiled = torch.compile(step_in_torch)
        peers["torch.compile"] = lambda: compiled(w, m, v, g)
    return time_memory_bound(call, peers, TRAFFIC)


CASES: dict[str, Case] = {"adam": adam}
