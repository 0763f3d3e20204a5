"""The calls that take a password: Register, SignIn, ChangePassword and DeleteAccount.

`calls` carries them out, `hashing` makes and checks hashes, and `password_attempts` limits wrong
passwords. The store extends the accounts' one, as these calls also start and end sessions.
"""
