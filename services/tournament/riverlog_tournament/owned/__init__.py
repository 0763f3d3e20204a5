"""The tournaments that this replica owns.

`owned_tournaments` finds or loads one, through `reader`. `runner` gives it its inputs, commits each
step, and hands the step on once it is committed.
"""
