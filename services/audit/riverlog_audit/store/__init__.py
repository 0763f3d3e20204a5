"""What the background jobs read and write.

`protocols` says what that is, and `postgres` binds the rest, which hold the SQL, to one database.
"""
