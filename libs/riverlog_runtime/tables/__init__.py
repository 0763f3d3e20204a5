"""How other services reach tables.

`client` sends commands and reads tables. `feed` follows what happens at them, from NATS and from
the batches that come with the client's answers. So a service that follows tables makes a
`TableFeed`, and uses the feed's `client`.
"""
