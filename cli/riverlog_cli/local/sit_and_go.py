"""The sit-and-go that `up` keeps open in a play-money room, for its bots to fill."""

import secrets

import grpc

from riverlog.v1 import tournament_pb2 as api
from riverlog_cli.connection.calls import Calls

MAX_ENTRIES = 6
MAX_BUY_IN = 10_000

_BUY_INS_IN_A_GRANT = 20
_PAGE_SIZE = 200


class SitAndGo:
    def __init__(self, bots: int, welcome_grant: int) -> None:
        self._plan = api.TournamentPlan(
            name="Turbo Sit & Go",
            structure="turbo",
            buy_in=max(1, min(MAX_BUY_IN, welcome_grant // _BUY_INS_IN_A_GRANT)),
            max_entries=min(MAX_ENTRIES, bots + 1),
            seats=MAX_ENTRIES,
        )
        self._command_id = secrets.token_hex(16)

    def ensure(self, operator: grpc.Channel) -> None:
        """It may be called again after a failure. From then on the series opens its own next."""
        calls, page_token = Calls(operator), ""
        while True:
            page = calls.call(
                "Tournament.ListTournaments", page_size=_PAGE_SIZE, page_token=page_token
            )
            if any(self._will_do(calls, listing) for listing in page.tournaments):
                return
            if not (page_token := page.next_page_token):
                break
        calls.call(
            "TournamentAdmin.CreateTournament",
            command_id=self._command_id,
            plan=self._plan,
            why="riverlog up --bots",
        )

    def _will_do(self, calls: Calls, listing: api.TournamentListing) -> bool:
        plan = listing.plan
        fits = plan.max_entries <= self._plan.max_entries and plan.buy_in <= self._plan.buy_in
        if plan.starts_ms or plan.once or not fits:
            return False
        if listing.status == api.TOURNAMENT_STATUS_OPEN:
            return True
        # One that has started is about to open the next, unless it has done so.
        found = calls.call("Tournament.GetTournament", tournament_id=listing.tournament_id)
        return not found.tournament.next_tournament_id
