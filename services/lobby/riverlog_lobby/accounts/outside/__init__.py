"""OpenID Connect. `provider` says who somebody is, and `sign_in` finds their account."""
