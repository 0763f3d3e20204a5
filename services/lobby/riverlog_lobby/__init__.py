"""The lobby service: accounts, the table list, and getting a player a seat. Internal.

`main` builds it, with `back_office` for all that is beyond guests. `accounts`, `tables`, `seating`,
`care`, `staff` and `cleanup` each hold one subject. Where the simulator runs one, it has a `store`
that says what it needs of the database and a `postgres_store` that holds the SQL. `lobby_service`
and `directory_service` are the two gRPC services that span subjects. `wallet_client` and
`tournament_client` call those services.
"""
