"""Python's cycle collector stops a process for as long as it takes to walk what is alive."""

import gc

_NEW_OBJECTS_PER_WALK = 20_000


def calm_collector() -> None:
    """Leave out all that has been made so far, and walk less often."""
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS_PER_WALK)
