"""A plain dictionary that keeps only its newest items."""

from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


def remember(kept: dict[_K, _V], key: _K, value: _V, most: int) -> None:
    """Make it the newest, and forget the oldest if there are too many."""
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > most:
        del kept[next(iter(kept))]
