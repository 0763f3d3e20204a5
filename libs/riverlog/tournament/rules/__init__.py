"""Which events follow from a request, or from the time. `tournament.tournament` calls these.

`entries` has entering, withdrawing, the start and the close of entry; `clock` the levels and the
terms that tables play by; `seating` the draw, balancing and hand for hand; `places` the places, the
prizes and the end; and `series` what comes next. `steps` numbers their directives and records.
Each function returns events, or raises a `Refusal`, and leaves the state alone.
"""
