"""The `riverlog` command. Internal.

`main` picks a command, and `commands` has one module for each. They are built from `terminal`
(shared options, printing), `connection` (reaching a gateway), `deployment` (what any installation
needs) and `local` (the stack behind `riverlog up`). `services` is the one list of services.
"""
