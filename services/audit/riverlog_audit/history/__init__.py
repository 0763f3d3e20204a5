"""What happened, read back from the log.

`hand_reader` opens finished hands, and `replaced_decks` adds what their proofs must disclose.
`table_replay` rebuilds a table as of any event. `card_access_log` records who saw hidden cards.
"""
