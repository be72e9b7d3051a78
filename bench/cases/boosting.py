"""Training boosted trees, from raw features on the device to the model."""

import sys
import time
from typing import Any

import torch

from measure import Bench, Case, time_once
from report import Peer, Result

ROWS, HELD_OUT, FEATURES = 10_000_000, 200_000, 100
ROUNDS = 200
SHARED: dict[str, Any] = {
    "max_depth": 5,
    "max_bins": 64,
    "l2_regularization": 1.0,
    "random_state": 0,
}
TARGET_MS = 2500.0


def time_fitting(model: Any, X: torch.Tensor, y: torch.Tensor) -> float:
    """The median of three, of which the first may compile."""
    return sorted(time_once(lambda: model.fit(X, y), 1) for _ in range(3))[1]


def boosting(bench: Bench) -> Result:
    sys.path.append(str(bench.ingot.library.parent.parent / "python"))
    from ingot.boost import Regressor
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.metrics import mean_squared_error

    X = torch.rand(ROWS + HELD_OUT, FEATURES, device="cuda")
    y = torch.sin(6 * X[:, :10] * X[:, 10:20]).sum(1) + X[:, 20:].square().sum(1) / 4
    y += torch.randn_like(y)
    device = f"cuda:{torch.cuda.current_device()}"
    sampling, own = (
        Regressor(
            n_estimators=ROUNDS,
            subsample=share,
            colsample=share,
            device=device,
            **SHARED,
        )
        for share in (0.5, 1.0)
    )
    ms, own_ms = (time_fitting(model, X[:ROWS], y[:ROWS]) for model in (sampling, own))

    # It samples neither rows nor features by tree, so losses are compared without.
    peer = HistGradientBoostingRegressor(
        max_iter=ROUNDS,
        min_samples_leaf=1,
        max_leaf_nodes=None,
        early_stopping=False,
        **SHARED,
    )
    features, targets = X.cpu().numpy(), y.cpu().numpy()
    start = time.perf_counter()
    peer.fit(features[:ROWS], targets[:ROWS])
    peer_ms = (time.perf_counter() - start) * 1e3

    sampling_loss, loss, peer_loss = (
        mean_squared_error(targets[ROWS:], model.predict(features[ROWS:]))
        for model in (sampling, own, peer)
    )
    if loss > 1.02 * peer_loss:
        raise AssertionError(f"the held-out loss is {loss}, against {peer_loss}")
    return Result(
        ms,
        f"held-out loss {sampling_loss:.4f}",
        [
            Peer("no sampling", own_ms, f"held-out loss {loss:.4f}"),
            Peer("scikit-learn", peer_ms, f"held-out loss {peer_loss:.4f}, on the CPU"),
            Peer("2.5 s", TARGET_MS, target=1.0),
        ],
    )


CASES: dict[str, Case] = {"boosting": boosting}
