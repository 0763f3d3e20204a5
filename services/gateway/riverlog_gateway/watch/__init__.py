"""The way from a table's batch to a viewer's frame. In order:

1. `TableFeed`, in the runtime, gives each table's batches with no gap and no repeat.
2. `registry`: `WatchRegistry.deliver` finds the table's watchers.
3. `table_watchers`: `TableWatchers.receive` holds the batch while it lacks something from `names`.
4. `update_builder`: `UpdateBuilder.build` makes the public bytes, and each player's own.
5. `watch`: `Watch.send` queues one viewer's part, and then the answers that waited for it.
6. `send_queue`: `SendQueue.next_frame` joins the queued parts, which `wire` makes, into a frame.

`starter` begins a watch with one of the `table_reads`, and brings it up to the live batches.
`tournament_seats` is what a watch tells its stream, so that the stream can follow a move.
"""
