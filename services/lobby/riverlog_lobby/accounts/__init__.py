"""Who the players are, and their sessions.

`service` answers the calls. `sign_up` adds a player, under a name that `names` and `lookalikes`
allow. `sessions` issues tokens, and `ended_sessions` tells gateways which to refuse. All work on
sessions goes through `restore_check`. `ways_in` says which kinds of account there may be: the
calls that take a password are in `passwords`, and OpenID Connect is in `outside`.
"""
