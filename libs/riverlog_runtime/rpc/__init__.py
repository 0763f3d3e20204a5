"""Calls between services, and from clients.

`methods` turns a plain object into methods that any transport can serve, and `grpc_server` serves
them over gRPC. `callers` says who is calling, `access_rules` who may, and `channels` makes the
calls.
"""
