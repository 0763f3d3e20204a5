"""No player loses a turn or a seat to an outage of ours.

`beats` listens to the gateways, `outages` works out until when players were within reach, and
`player_clocks` stops and restarts one table's clocks by that.
"""
