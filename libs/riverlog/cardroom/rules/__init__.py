"""Which events follow from a command, or from the time. `cardroom.table` calls these.

`seating` has seats and chips, `turns` a player's action and clock, `dealing` the rest of a hand.
`rulings` are an operator's commands, `hosting` a host's, `directives` a tournament's, and `outages`
what follows a fault of ours. None of these changes the state. `blinds` and `rate_limits` also hold
the bookkeeping that `evolve` does for them.
"""
