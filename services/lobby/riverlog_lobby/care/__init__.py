"""What players do to look after themselves. Their limits are the wallet's.

`service` answers the calls. `breaks` takes a player on a break off their tables, and
`entry_withdrawals` out of the tournaments that have not started. `reminders` tells players how long
they have played. `chat_reports` keeps the lines that they report, and `personal_data` gathers all
that the lobby holds about one of them.
"""
