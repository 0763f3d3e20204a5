"""The rooms, the table list, and where each player sits.

`projection` hears when a table's seating changes, reduces its picture to an `occupancy`, and writes
that to the store. `reconciler` finds what it has missed. `places` tells players of their own seats.
The replicas share these three by partition.

Any replica answers for all tables: `listings` reads the store, and `watchers` streams the changes
of the `live_list`. `rooms` says which tables may be opened.
"""
