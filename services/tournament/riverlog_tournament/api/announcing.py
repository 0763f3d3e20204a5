"""Opens a tournament: for an operator, for a player, or as the next of a series."""

from hashlib import sha256

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_command_id, invitation_hash
from riverlog.internal.v1 import series_pb2
from riverlog.tournament.plans import complete_plan
from riverlog.tournament.state import derived_id
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_events_pb2 import Announced
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.tables.timing import TimingSettings
from riverlog_tournament.api.admission import Invitations, checked_id, signed_in
from riverlog_tournament.lists.store import ListStore
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.owned_tournaments import OwnedTournaments
from riverlog_tournament.owned.runner import TournamentRunner

MAX_HOSTED = 5
"""A player's private tournaments that have not ended."""
CALL_MS = 10_000
"""Unless the plan says otherwise."""

_PACE_FIELDS = {"turn_ms", "time_bank_ms", "hand_pause_ms", "street_pause_ms"}
_LONGEST_CLOCK_MS, _SHORTEST_TURN_MS = 600_000, 1_000


def new_tournament_id(caller: Caller, command_id: str) -> str:
    """A retry comes to the same id, and finds the tournament there."""
    check_command_id(command_id)
    return derived_id("tournament", signed_in(caller), command_id)


class Announcing:
    def __init__(
        self,
        tournaments: OwnedTournaments,
        runner: TournamentRunner,
        lists: ListStore,
        invitations: Invitations,
        timing: TimingSettings,
        clock: Clock,
    ) -> None:
        self._tournaments = tournaments
        self._runner = runner
        self._lists = lists
        self._invitations = invitations
        self._clock = clock
        clocks = timing.model_dump(include=_PACE_FIELDS)
        self._pace = pb.Pace(**{k: min(v, _LONGEST_CLOCK_MS) for k, v in clocks.items()})
        self._pace.turn_ms, self._pace.call_ms = max(self._pace.turn_ms, _SHORTEST_TURN_MS), CALL_MS
        self._refill_ms = timing.time_bank_refill_ms
        self._hosts: set[str] = set()
        """Those who are opening one here now, which their count does not yet include."""

    async def open_private(
        self, owned: OwnedTournament, plan: pb.TournamentPlan, host_id: str
    ) -> pb.TournamentView:
        if host_id in self._hosts:
            raise unavailable("Opening a tournament")
        self._hosts.add(host_id)
        try:
            if not owned.state.seq and await self._lists.count_hosted(host_id) >= MAX_HOSTED:
                message = f"You have {MAX_HOSTED} private tournaments that have not ended."
                raise Refusal(reasons.REASON_TOO_MANY, message, limit=MAX_HOSTED)
            return await self.open(await self._tournaments.find(owned.id), plan, host_id, True)
        finally:
            self._hosts.remove(host_id)

    async def open(
        self, owned: OwnedTournament, plan: pb.TournamentPlan, creator_id: str, private: bool
    ) -> pb.TournamentView:
        """It returns once the lists have it."""
        state, now = owned.state, self._clock.now_ms()
        digest = sha256(plan.SerializeToString(deterministic=True)).digest()[:8]
        if not state.seq:
            code = self._invitations.new_code(owned.id)
            announced = Announced(
                plan=complete_plan(plan, self._pace, private, now),
                creator_id=creator_id,
                invitation_hash=invitation_hash(code) if private else b"",
                digest=digest,
                time_bank_refill_ms=self._refill_ms,
            )
            self._tournaments.announce(owned, announced)
        if await self._runner.read(owned, lambda: state.announced.digest) != digest:
            message = "This id was already used for another plan; give each request a new id."
            raise Refusal(reasons.REASON_ID_REUSED, message, field="command_id")
        await owned.hold_answered(f"{owned.id}-1")
        await owned.listed.wait()
        return await self._runner.read(owned, lambda: self._opened(owned, creator_id))

    async def open_successor(
        self, request: series_pb2.OpenSuccessorRequest, _: Caller
    ) -> series_pb2.OpenSuccessorResponse:
        """Serves `SeriesService`, whose caller has found the owner itself."""
        owned = await self._tournaments.find(checked_id(request.tournament_id))
        if request.instance != owned.era.instance:
            raise unavailable("The database that holds this series")
        if not owned.state.seq:
            self._tournaments.announce(owned, request.announced)
        return await self._runner.read(owned, series_pb2.OpenSuccessorResponse)

    def view(self, owned: OwnedTournament, player_id: str) -> pb.TournamentView:
        view = owned.standings.view(player_id, self._clock.now_ms())
        view.invitation_code = self._invitations.code_of(owned.state)
        return view

    def _opened(self, owned: OwnedTournament, creator_id: str) -> pb.TournamentView:
        if (answer := owned.state.guarantee_answer) and not answer.held:
            message = f"The house holds only {answer.available:,} WIN for guarantees; fund it."
            reason = reasons.REASON_GUARANTEE_NOT_COVERED
            raise Refusal(reason, message, limit=answer.available, field="plan.guarantee")
        return self.view(owned, creator_id)
