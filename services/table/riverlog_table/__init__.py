"""The table service: the one writer of the event log. Internal.

An action comes in at `service.py`, and goes through `tables`, which says how. `log` reads what was
written, and `clocks` keeps outages from costing players their turns. Leases, group commit and
publishing are in `riverlog_runtime.owned_log`. `main.py` puts it all together.
"""
