"""How a command fails. The exit status is 0 if all is good, 1 for a fault found, and 2 here."""

FAULT_FOUND = 1
COULD_NOT_RUN = 2


class CannotRun(Exception):
    """The command cannot do its work. The text is shown as it is, with no traceback."""
