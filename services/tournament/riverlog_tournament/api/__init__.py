"""The calls. `routing` gets each to the replica that owns its tournament.

`player_service` has the public calls and `admin_service` the operators'. Both open tournaments
through `announcing`, and `admission` says who may see one.
"""
