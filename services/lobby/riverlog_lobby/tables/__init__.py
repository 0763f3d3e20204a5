"""The rooms, the table list, and where each player sits.

`projection` follows every table, reduces its picture to an `occupancy`, and writes that to the
store when it changes. `listings` reads the list back, `watchers` streams its changes, and `places`
tells players of their own seats. `rooms` says which tables may be opened.
"""
