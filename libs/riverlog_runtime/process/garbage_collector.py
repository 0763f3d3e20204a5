"""Python's cycle collector stops a process for as long as it takes to walk what is alive."""

import gc

_NEW_OBJECTS_PER_WALK = 20_000
# The middle generation goes with every second walk. By default it goes with every twelfth, which
# makes a longer pause and saves no work: whatever lives on is walked there once either way.
_WALKS_BETWEEN_MIDDLE_WALKS = 0
_MIDDLE_WALKS_BETWEEN_FULL_WALKS = 65


def calm_collector() -> None:
    """Leave out all that has been made so far, and walk less often."""
    gc.freeze()
    gc.set_threshold(
        _NEW_OBJECTS_PER_WALK, _WALKS_BETWEEN_MIDDLE_WALKS, _MIDDLE_WALKS_BETWEEN_FULL_WALKS
    )
