"""The public `SecurityService`: an account's own sessions and second factor."""

from riverlog.errors import Refusal, not_found
from riverlog.v1 import security_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN
from riverlog_lobby.accounts.passwords.calls import PasswordCalls
from riverlog_lobby.accounts.passwords.second_factor import SecondFactors
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_runtime.rpc.callers import Caller


class SecurityService:
    def __init__(
        self,
        store: PasswordStore,
        restores: RestoreCheck,
        sessions: Sessions,
        passwords: PasswordCalls,
        second_factors: SecondFactors,
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._passwords = passwords
        self._second_factors = second_factors

    async def list_sessions(
        self, _: pb.ListSessionsRequest, caller: Caller
    ) -> pb.ListSessionsResponse:
        await self._sessions.find_caller(caller)
        listed = pb.ListSessionsResponse()
        for session_id, started_ms, used_ms in await self._store.fetch(
            """
            SELECT session_id, epoch_ms(started_at), epoch_ms(used_at) FROM sessions
            WHERE player_id = %s AND (lapses_at IS NULL OR lapses_at > now()) ORDER BY 3 DESC, 1
            """,
            (caller.player_id,),
        ):
            session = listed.sessions.add(
                session_id=session_id, started_ms=started_ms, used_ms=used_ms
            )
            session.current = session_id == caller.session_id
        return listed

    async def end_session(
        self, request: pb.EndSessionRequest, caller: Caller
    ) -> pb.EndSessionResponse:
        await self._sessions.find_caller(caller)
        async with self._restores.transaction(self._store) as (connection, _):
            await connection.lock_player(caller.player_id)
            if request.session_id not in await connection.sessions_of(caller.player_id):
                raise not_found("session_id", "session of yours")
            await self._sessions.end(connection, [request.session_id])
        return pb.EndSessionResponse()

    async def begin_second_factor(
        self, request: pb.BeginSecondFactorRequest, caller: Caller
    ) -> pb.BeginSecondFactorResponse:
        player = await self._sessions.find_caller(caller)
        await self._passwords.check_password(caller, player, request.password, "password")
        if player.second_factor:
            message = "This account has a second factor; another operator must remove it first."
            raise Refusal(REASON_FORBIDDEN, message)
        return await self._second_factors.begin(player)

    async def confirm_second_factor(
        self, request: pb.ConfirmSecondFactorRequest, caller: Caller
    ) -> pb.ConfirmSecondFactorResponse:
        player_id = (await self._sessions.find_caller(caller)).player_id
        async with self._restores.transaction(self._store) as (connection, _):
            await connection.lock_player(player_id)
            await self._second_factors.confirm(connection, player_id, request.code)
            await self._sessions.end_all_of(connection, player_id, but=caller.session_id)
        return pb.ConfirmSecondFactorResponse()
