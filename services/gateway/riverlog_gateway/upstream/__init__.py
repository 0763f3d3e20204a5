"""Calls to the lobby, the wallet, the audit service and the tournament service.

`clients` has a channel to each, and the gateway's own questions. `forwarding` passes a client's
call on, with its caller named. `data_download` asks them all for a player's own data.
"""
