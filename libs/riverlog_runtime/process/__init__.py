"""The skeleton of a service's process.

A service's `main.py` builds its parts on a `Host`, which gives them the clock, entropy, the bus and
channels to other services. `GrpcHost` is the real one; the simulator has another. The rest is what
every process has: settings, logs, metrics, traces and the operator's port.
"""
