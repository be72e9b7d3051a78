"""Results, as a table and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Peer:
    name: str
    ms: float
    note: str = ""
    # The least ratio of the peer's time to Ingot's that meets the target, if any.
    target: float | None = None
    # False if Ingot's answer was less accurate, so that its speed does not count.
    is_comparable: bool = True


@dataclass(frozen=True)
class Result:
    """Ingot's time for a case, and its peers'."""

    ms: float
    note: str
    peers: list[Peer]
    # Shown on one line, with only the fastest peer.
    is_compact: bool = False

    def ratio(self, peer: Peer) -> float:
        return peer.ms / self.ms

    def meets_target(self, peer: Peer) -> bool | None:
        if peer.target is None:
            return None
        return peer.is_comparable and self.ratio(peer) >= peer.target


ROW = "{:<20}{:<15}{:>11}{:>11}{:>9}  {:<8}{}"
COMPACT_ROW = "{:<34}{:>8}{:>9}{:>9}  {:<8}{}"
HEADER = ROW.format("case", "", "ms", "ratio", "target", "", "").rstrip()
LEGEND = "A ratio is the peer's time over Ingot's: above 1, Ingot is faster."
VERDICTS = {None: "", True: "met", False: "MISSED"}


def count_of_launches(count: int) -> str:
    return f"{count} launch" + ("" if count == 1 else "es")


def format_compact(case: str, result: Result) -> str:
    best = min(result.peers, key=lambda peer: peer.ms)
    return COMPACT_ROW.format(
        case,
        f"{result.ms:.4f}",
        f"{result.ratio(best):.3f}x",
        format_target(best),
        VERDICTS[result.meets_target(best)],
        f"{result.note}; {best.name} {best.ms:.4f}",
    )


def format_target(peer: Peer) -> str:
    return "" if peer.target is None else f"{peer.target:.2f}x"


def format_rows(case: str, result: Result) -> str:
    if result.is_compact:
        return format_compact(case, result)
    rows = [ROW.format(case, "Ingot", f"{result.ms:.4f}", "", "", "", result.note)]
    for peer in result.peers:
        rows.append(
            ROW.format(
                "",
                peer.name,
                f"{peer.ms:.4f}",
                f"{result.ratio(peer):.3f}x",
                format_target(peer),
                VERDICTS[result.meets_target(peer)],
                peer.note + ("" if peer.is_comparable else "; more accurate"),
            )
        )
    return "\n".join(row.rstrip() for row in rows)


def to_json(result: Result) -> dict[str, Any]:
    peers = [
        asdict(peer) | {"ratio": result.ratio(peer), "met": result.meets_target(peer)}
        for peer in result.peers
    ]
    return {"ms": result.ms, "note": result.note, "peers": peers}
