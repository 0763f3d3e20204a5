"""The gateway: the only service that clients reach. Internal.

`main` wires it. `auth/` decides who may call what, how often and for how long. `play/` takes
commands to tables, and `watch/` brings the tables' updates back. `upstream/` forwards every other
call to its service. `http/` offers the same calls to browsers, and serves `static/`.
"""
