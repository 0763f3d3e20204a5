"""Who may see a tournament, and the invitation code of a private one."""

import hmac

from riverlog.errors import Refusal, invalid
from riverlog.ids import encode_id, invitation_hash, is_id
from riverlog.tournament.state import TournamentState
from riverlog.v1 import errors_pb2 as reasons
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller


def not_found(field: str = "tournament_id") -> Refusal:
    return Refusal(reasons.REASON_TOURNAMENT_NOT_FOUND, "There is no such tournament.", field=field)


def checked_id(tournament_id: str) -> str:
    if not tournament_id:
        raise invalid("tournament_id", "The tournament's id is missing.")
    if not is_id(tournament_id):
        raise not_found()
    return tournament_id


def signed_in(caller: Caller) -> str:
    if not is_id(caller.player_id):
        raise Refusal(reasons.REASON_TOKEN_MISSING, "This call needs a signed-in player.")
    return caller.player_id


def check_exists(state: TournamentState) -> None:
    if not state.seq:
        raise not_found()


def check_may_see(state: TournamentState, caller: Caller, code: str) -> None:
    check_exists(state)
    announced, player_id = state.announced, signed_in(caller)
    known = caller.role in STAFF or player_id == announced.creator_id or player_id in state.players
    if announced.invitation_hash not in (b"", invitation_hash(code)) and not known:
        message = "The tournament is private, and the invitation code is missing or wrong."
        raise Refusal(reasons.REASON_INVITATION_REQUIRED, message, field="invitation_code")


class Invitations:
    """A code is worked out from a secret, as the log goes to auditors and holds only its hash."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()

    def new_code(self, tournament_id: str) -> str:
        return encode_id(
            hmac.digest(self._secret, f"invitation/{tournament_id}".encode(), "sha256")
        )

    def code_of(self, state: TournamentState) -> str:
        """Empty for a public one, and after a change of the secret. The old code still opens it."""
        code = self.new_code(state.id) if state.announced.invitation_hash else ""
        return code if invitation_hash(code) == state.announced.invitation_hash else ""
