"""A figure of ours beside a peer's."""

from typing import Any

Figures = dict[str, Any]


def ratio(ours: float, peer: float, **more: object) -> Figures:
    return {"ours": ours, "peer": peer, "ratio": ours / peer, **more}
