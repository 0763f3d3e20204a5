"""The lists of tournaments and of each player's entries, which follow the logs.

`rows` makes their rows from a tournament's state, and `writer` writes those of committed steps.
`store` is what they need of a database, and `postgres` implements it.
"""
