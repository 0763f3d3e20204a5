"""The lobby service: accounts, the table list, and getting a player a seat. Internal.

`main` builds it. `accounts`, `tables`, `seating`, `staff` and `cleanup` each hold one subject, with
a `store` that says what it needs of the database and a `postgres_store` that holds the SQL.
`lobby_service` and `directory_service` are the two gRPC services that span subjects.
"""
