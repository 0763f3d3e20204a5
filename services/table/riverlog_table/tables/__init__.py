"""The tables that this replica owns, and the way of a command through them.

`owned_tables` finds the table, and loads it if need be. `runner` gives it the command, has the
events committed, and then does what the step says: answer, publish, and call the wallet through
`payer`. `owned_table` is one table in memory, and `set_aside` holds those that have failed.
"""
