"""The versions of the rules, and all that differs between them.

A table's log is under version 1 until a `RulesAdopted` says otherwise, and can only go forward. A
change that would replay or judge a stored event otherwise needs a new version.
"""

from typing import NamedTuple

from riverlog.log import BrokenLog


class Rules(NamedTuple):
    any_missed_blind_waits: bool
    """Otherwise only a player waits whom the big blind passed while they sat out."""
    who_returns_waits: bool
    void_gives_the_blinds_back: bool
    """Whether a voided hand leaves the blinds, and who waits for them, as it found them."""
    time_out_adds_up: bool
    logs_only_changes: bool
    limits_changes: bool
    recovers: bool
    """Whether the table knows a log in doubt, and restarts more clocks than the turn's."""
    digests_known_fields: bool
    """Whether a command's digest leaves out unknown fields, so that it can be worked out again."""


VERSIONS = {
    1: Rules(
        any_missed_blind_waits=False,
        who_returns_waits=False,
        void_gives_the_blinds_back=False,
        time_out_adds_up=False,
        logs_only_changes=False,
        limits_changes=False,
        recovers=False,
        digests_known_fields=False,
    ),
    2: Rules(
        any_missed_blind_waits=True,
        who_returns_waits=True,
        void_gives_the_blinds_back=True,
        time_out_adds_up=True,
        logs_only_changes=True,
        limits_changes=True,
        recovers=True,
        digests_known_fields=True,
    ),
}
RULES_VERSION = max(VERSIONS)
"""What this release plays by."""


class UnknownEvent(BrokenLog):
    """The log was written by a newer release."""


def check_version(version: int) -> None:
    if version > RULES_VERSION:
        raise UnknownEvent(
            f"version {version} of the rules needs a newer release: "
            f"this one knows versions 1 to {RULES_VERSION}"
        )
