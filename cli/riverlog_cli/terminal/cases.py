"""The queue of cases, as `admin` and `audit` both show it."""

from enum import StrEnum
from typing import Annotated

import typer

from riverlog.v1.integrity_pb2 import CaseStatus, Signal
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.output import (
    counted,
    print_json,
    print_rows,
    who,
    word_for,
)

_HANDS_LISTED = 3


class Status(StrEnum):
    OPEN = "open"
    INVESTIGATING = "investigating"
    CLEARED = "cleared"
    CONFIRMED = "confirmed"


OnlyStatus = Annotated[
    Status | None, typer.Option(case_sensitive=False, help="Only with this status.")
]


def print_cases(
    gateway: Gateway, status: Status | None, player: str, limit: int, page: str, as_json: bool
) -> None:
    wanted = f"CASE_STATUS_{status.name if status else 'UNSPECIFIED'}"
    found = gateway.call(
        "Integrity.ListCases", status=wanted, player_id=player, page_size=limit, page_token=page
    )
    if as_json:
        return print_json(found)
    rows = (
        (
            str(case.case_id),
            word_for(CaseStatus, case.status),
            word_for(Signal, case.signal),
            who(case.first),
            who(case.second),
            f"{case.score:.1f}" if case.score else "",
            f"{case.times:,} of {case.chances:,}, for {case.expected:,.0f} usual"
            if case.score
            else counted(case.times, "hand"),
            " ".join(case.hand_ids[:_HANDS_LISTED]),
        )
        for case in found.cases
    )
    headings = ("Case", "Status", "Signal", "First", "Second", "Score", "Times", "Largest hands")
    return print_rows(headings, rows, found.next_page_token)
