"""Postgres. `database` is the pool that a service's stores use, made of `connection`s.

`migrate` and `roles` set the schemas up, and `restores` tells when the database has gone back.
"""
