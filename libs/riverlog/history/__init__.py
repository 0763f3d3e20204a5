"""Judging hand histories, in PHH or Open Hand History, with the engine that deals live hands.

`files` turns a file into `lines` of text, and hands them to the format's package, `phh` or `ohh`,
which makes a `record` of each hand. The `referee` plays it, holds the result against its
`finishing_stacks` (also where there are `unknown_cards`) or its `recorded_wins`, and gives a
`verdict`. `export` goes the other way, from our hands to text.

Nothing here opens a file: the caller passes the contents, a chunk at a time.
"""

from riverlog.history.files import judge_history, judge_phh
from riverlog.history.verdict import Status, Turn, Verdict

__all__ = ["Status", "Turn", "Verdict", "judge_history", "judge_phh"]
