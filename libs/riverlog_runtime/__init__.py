"""What the services share. Only `tables` and `crypto` know anything of poker.

`process` is the skeleton of a service, and `rpc`, `postgres` and `nats` are its ways to the world.
`owned_log` keeps logs that each have one owner. `tables` is how other services reach tables.
"""
