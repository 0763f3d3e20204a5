"""Signs that two players work together.

`signals` counts how each pair plays, and judges it. `scan` feeds it recent hands from the index,
and adds the pairs that share an address. `cases` keeps the queue.
"""
