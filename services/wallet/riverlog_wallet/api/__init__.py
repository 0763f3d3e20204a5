"""The gRPC calls, a module for each service. They check the caller, and hand the work on.

`escrow_service` is for the other services, `wallet_service` and `limit_service` for players, and
`cashier_service` for staff.
"""
