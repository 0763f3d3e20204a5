"""Reaching a gateway: its `address`, whether to use `tls`, signing in as `staff`, and `calls`."""
