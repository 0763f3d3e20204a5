"""What every movement of WIN is built on.

`kinds` lists the kinds of transaction, and `posting` is the one way to write one. Before it posts,
a caller locks the `accounts`, and asks `player_status`, `player_limits` and `mode` whether the WIN
may move. `statement` reads a player's transactions back.
"""
