"""The gRPC calls: they check the caller and the request, and leave the work to the other folders.

`history_service` is for players and auditors, `audit_service` for auditors alone. Both bound their
long calls with a `concurrency_limit`.
"""
