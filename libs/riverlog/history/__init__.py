"""Judging hand histories in the PHH format, with the engine that deals live hands.

`phh` leads a file through `lines`, `sections` (one for each hand) and `record` (with `actions` and
`amounts`) to the `referee`, which plays the hand, checks its `finishing_stacks`, also where there
are `unknown_cards`, and gives a `verdict`. `export` goes the other way, from our hands to text.

Nothing here opens a file: the caller passes the contents, a chunk at a time.
"""

from riverlog.history.phh import judge_phh
from riverlog.history.verdict import Status, Turn, Verdict

__all__ = ["Status", "Turn", "Verdict", "judge_phh"]
