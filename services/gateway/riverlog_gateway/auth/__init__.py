"""Who is calling, and whether they may.

Every call passes `access`, which has the client's address from `proxies`, asks `sessions` whose the
token is, and counts the call in `rates`. `streams` ends a stream when its token or session does,
and `session_sync` learns of ended sessions from the lobby. `refusal_log` logs what was refused.
"""
