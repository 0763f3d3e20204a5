"""Old rows of tables' logs, kept as objects in a folder or in S3.

`objects` defines an object, `stores` keeps them where `settings` says, and the `catalogue` in
Postgres lists them. `archive` puts these together to read rows, for the table and audit services.
The audit service's archiver is what moves rows here.
"""
