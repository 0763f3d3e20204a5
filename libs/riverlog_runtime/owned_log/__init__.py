"""Hash-chained logs that each have one owner at a time. Nothing here knows what the events mean.

A service subclasses `log.OwnedLog`, and keeps those that it has loaded in a `registry`. `leases`
says which partitions it may write to, within one of the database's `eras`; a lost lease stops its
logs at once, and leaves `former_heads`. `group_commit` appends the steps of all logs together, and
hands each back. `publisher` then copies it to a stream, and `marks` notes how far that has come,
and saves `snapshots`. A log that fails is `set_aside` for a while.

They reach the database through the protocols in `store`, which `postgres` implements.
"""
