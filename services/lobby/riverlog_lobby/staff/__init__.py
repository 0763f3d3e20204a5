"""What only staff may do. Each call uses `acts`, which checks who asks and keeps the record.

`service` has the operators' calls on accounts and tables, `new_accounts` makes staff, and
`api_keys` makes keys. `support_service` helps players, whom `name_search` finds and `listings`
describes. `maintenance` is announced there, and `maintenance_job` carries it to the tables.
`tournaments` passes operators' orders on to the tournament service.
"""
