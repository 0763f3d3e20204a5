"""The one line that each service logs for a command, by which its id can be followed.

A line names the command's kind and never its contents, which may be a seed or tell of a hand.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import Reason
from riverlog.v1.table_pb2 import Result

log = structlog.get_logger()

NOTABLE = frozenset(
    {
        "take_seat",
        "top_up",
        "answer_top_up",
        "set_auto_top_up",
        "set_straddle",
        "set_run_twice",
        "host",
        "sit_out",
        "sit_in",
        "leave",
        "join_waiting_list",
        "leave_waiting_list",
    }
)
"""The table commands that move money or change a seat. The rest are too many for level info."""


def log_result(kind: str, command_id: str, player_id: str, result: Result) -> None:
    if kind not in NOTABLE and not log.is_enabled_for(logging.DEBUG):
        return
    (log.info if kind in NOTABLE else log.debug)(
        "command",
        command=command_id,
        kind=kind,
        player=player_id,
        table=result.table_id,
        outcome=Reason.Name(result.error.reason) if result.HasField("error") else "ok",
        seq=result.seq,
    )


@contextmanager
def logged(kind: str, command_id: str, player_id: str) -> Iterator[dict[str, str]]:
    """Log how a call ends, with whatever it adds to the fields."""
    fields = {"command": command_id, "kind": kind, "player": player_id}
    try:
        yield fields
        fields.setdefault("outcome", "ok")
    except Refusal as refusal:
        fields["outcome"] = Reason.Name(refusal.reason)
        raise
    finally:
        fields.setdefault("outcome", "unknown")
        log.info("command", **fields)
