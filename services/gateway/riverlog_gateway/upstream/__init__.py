"""Calls to the lobby, the wallet and the audit service.

`clients` has a channel to each, and the gateway's own questions. `forwarding` passes a client's
call on, with its caller named. `data_download` asks all three for a player's own data.
"""
