"""The public `TableService`, and the way from a player to a table.

`service` has the handlers. A `Play` call is read by `stream`, which hands each command to
`commands`, and that to the table service or to `chat`. `player_feed` adds the player's own balance
and places to the stream, and `moves` follows them from table to table in a tournament. What comes
back from tables is in `watch/`.
"""
