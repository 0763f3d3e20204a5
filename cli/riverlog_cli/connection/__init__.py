"""Reaching a gateway: its `address`, whether to use `tls`, and calls signed in as `staff`."""
