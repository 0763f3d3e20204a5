"""One table: seats, buy-ins, clocks, and what each viewer sees. Pure, and internal.

Start at `table`. It asks `rules` which events follow from a command or from the time, and `evolve`
applies them to the `state`. `dealer` holds the hidden cards, `receipts` makes retries safe,
`options` and `policy` say what differs between tables, `versions` what differs in older logs, and
`proto_mapping` joins the engine to the protos. `views`, `happenings`, `own_view` and `hand_replay`
turn the state and the events into what a viewer may see, and `admission` says who may be one.
"""
