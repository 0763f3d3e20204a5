"""The tournament service: one owner for each tournament's log, as a table has.

`api` takes calls and finds the owner. `owned` runs `riverlog.tournament`'s rules, and commits their
events. `effects` then carries them out, at the tables, in the wallet and in the `lists`.
"""
