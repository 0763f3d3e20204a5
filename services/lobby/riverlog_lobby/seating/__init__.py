"""CreateTable, QuickSeat and MoveTable, each of which buys in once however often it is retried.

`requests` identifies a request. `table_choice` picks its table, `assignments` records that choice,
and `take_seat` sends that table the command. `move_table` first leaves the old seat.
"""
