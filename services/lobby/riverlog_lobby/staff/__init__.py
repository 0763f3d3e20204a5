"""What only staff may do.

`service` answers the operators' calls, and records them in the `admin_log`. `new_accounts` creates
staff accounts, and `name_search` finds players for an auditor.
"""
