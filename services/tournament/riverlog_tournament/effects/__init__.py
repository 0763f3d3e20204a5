"""What follows from committed events. Each effect is safe to repeat, so the next owner repeats it.

`effects` hands each step to the others: `director` sends directives and hears the tables' reports,
`treasurer` drives the wallet, `lister` writes the lists and tells the players, and `series` opens
the next tournament.
"""
