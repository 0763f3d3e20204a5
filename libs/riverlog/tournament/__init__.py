"""One tournament: entries, levels, seating, places and prizes. Pure, and internal.

Start at `tournament`. It asks `rules` which events follow from a request, from a table's report or
from the time, and `evolve` applies them to the `state`. `plans` judges what is announced, `levels`
and `prizes` are the arithmetic, `views` is what players see, and `rerun` is for auditors.
"""
