"""Calls to the lobby, the wallet and the audit service.

`clients` has a channel to each, and the gateway's own questions. `forwarding` passes a client's
call on, with its caller named.
"""
