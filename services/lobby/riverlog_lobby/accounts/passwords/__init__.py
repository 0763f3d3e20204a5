"""The calls that take a password, and what goes with them.

`calls` carries them out, `hashing` makes and checks hashes, and `password_attempts` limits wrong
passwords. `resets` has the one-time codes, `second_factor` the authenticator apps of staff, and
`security_service` the calls for those and for one's sessions. The store extends the accounts' one.
"""
