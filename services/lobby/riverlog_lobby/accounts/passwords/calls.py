"""Register, SignIn, ChangePassword and DeleteAccount.

A password is hashed or checked before the transaction that acts on it, never inside. So each such
transaction locks the player's row and makes sure that the password is still the one it checked.
"""

from contextlib import suppress
from functools import partial

import structlog

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.v1 import account_pb2 as pb
from riverlog.v1 import errors_pb2 as reasons
from riverlog_lobby.accounts.names import (
    Name,
    fill_in_skeletons,
    name_taken,
    read_name,
    read_players_name,
    refuse_lookalike,
)
from riverlog_lobby.accounts.passwords.hashing import (
    PasswordHashing,
    read_new_password,
    read_password,
    weak_password,
)
from riverlog_lobby.accounts.passwords.password_attempts import PasswordAttempts
from riverlog_lobby.accounts.passwords.second_factor import SecondFactors
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import Player, session_ended
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import LAPSE, Sessions
from riverlog_lobby.accounts.sign_up import SignUp
from riverlog_lobby.accounts.ways_in import WaysIn
from riverlog_lobby.ids import new_id
from riverlog_lobby.tournament_client import TournamentClient
from riverlog_runtime.rpc.callers import Caller

log = structlog.get_logger()


class PasswordCalls:
    def __init__(
        self,
        store: PasswordStore,
        restores: RestoreCheck,
        sessions: Sessions,
        sign_up: SignUp,
        hashing: PasswordHashing,
        attempts: PasswordAttempts,
        second_factors: SecondFactors,
        ways_in: WaysIn,
        tournaments: TournamentClient,
        entropy: Entropy,
    ) -> None:
        self._second_factors = second_factors
        self._ways_in = ways_in
        self._tournaments = tournaments
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._sign_up = sign_up
        self._hashing = hashing
        self._attempts = attempts
        self._entropy = entropy

    async def register(self, request: pb.RegisterRequest, caller: Caller) -> pb.RegisterResponse:
        await self._ways_in.check("password")
        name, password = read_players_name(request.name), read_new_password(request.password)
        if caller.player_id:
            session = await self._register_guest(caller, name, password, request.bot)
        else:
            new = Player(new_id(self._entropy), name.shown, None, pb.ROLE_PLAYER, request.bot)
            session = await self._sign_up.add(
                await self._with_password(new, password), name, caller
            )
        await self._attempts.note_owner_at(name.key, caller.address)
        return pb.RegisterResponse(session=session)

    async def sign_in(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        name, password = read_name(request.name), read_password(request.password)
        player = await self._store.find_registered(name.key)
        check = partial(self._hashing.matches, player.password_hash if player else None, password)
        matches = await self._attempts.from_address(name.key, caller.address, check)
        if player is None or not matches:
            raise _wrong_credentials()
        if not player.staff:
            await self._ways_in.check("password")
        if player.second_factor:
            await self._second_factors.check(player, request.second_factor_code)
        await self._attempts.note_owner_at(name.key, caller.address)
        strong = player.strong_password
        if strong is None:
            with suppress(Refusal):  # If the queue is full, the next sign-in will do.
                strong = await self._hashing.is_strong(password, player.name)
        if player.staff and strong is False:
            log.warning("a member of staff has a weak password", player=player.player_id)
        async with self._restores.transaction(self._store) as (connection, era):
            player = await _lock_unchanged(connection, player)
            if player.strong_password is None:
                await connection.set_password(player._replace(strong_password=strong))
            return pb.SignInResponse(
                session=await self._sessions.start(connection, era, player, caller)
            )

    async def change_password(
        self, request: pb.ChangePasswordRequest, caller: Caller
    ) -> pb.ChangePasswordResponse:
        player = await self._sessions.find_caller(caller)
        if player.guest:
            message = "A guest has no password to change; register instead."
            raise Refusal(reasons.REASON_NOT_REGISTERED, message)
        if player.outside:
            message = "This account signs in outside, and has no password here."
            raise Refusal(reasons.REASON_NOT_REGISTERED, message)
        new_password = read_new_password(request.new_password, "new_password")
        await self.check_password(caller, player, request.old_password, "old_password")
        changed = await self._with_password(player, new_password)
        async with self._restores.transaction(self._store) as (connection, _):
            if (await _lock_unchanged(connection, player)).staff and not changed.strong_password:
                raise weak_password("new_password")
            await connection.set_password(changed)
            await self._sessions.end_all_of(connection, player.player_id, but=caller.session_id)
        return pb.ChangePasswordResponse()

    async def delete_account(
        self, request: pb.DeleteAccountRequest, caller: Caller
    ) -> pb.DeleteAccountResponse:
        player = await self._sessions.find_caller(caller)
        player_id = player.player_id
        if player.has_password:
            await self.check_password(caller, player, request.password, "password")
        elif request.password:
            raise invalid("password", "This account has no password; leave it empty.")
        async with self._restores.transaction(self._store) as (connection, _):
            await _lock_unchanged(connection, player)
            use = await connection.account_use(player_id)
            if use.seated:
                message = (
                    "Leave every table, waiting list and tournament, "
                    "and wait for the payouts, first."
                )
                raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message)
            if await self._tournaments.has_unsettled_entry(player_id):
                message = "Wait until your places and prizes in tournaments are settled."
                raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message)
            if available := use.real_win:
                message = f"The wallet still holds {available:,} WIN; withdraw it first."
                raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message, limit=available)
            await connection.erase_player(player_id)
            await self._sessions.end_all_of(connection, player_id)
        return pb.DeleteAccountResponse()

    async def _with_password(self, player: Player, password: str) -> Player:
        return player._replace(
            password_hash=await self._hashing.hash(password),
            strong_password=await self._hashing.is_strong(password, player.name),
        )

    async def _register_guest(
        self, caller: Caller, name: Name, password: str, bot: bool
    ) -> pb.Session:
        """The guest's session goes on beside the new one, so that its open streams do."""
        guest = await self._sessions.find_caller(caller)
        _check_guest(guest)
        player = guest._replace(name=name.shown, bot=guest.bot or bot)
        player = await self._with_password(player, password)
        await fill_in_skeletons(self._store)
        async with self._restores.transaction(self._store) as (connection, era):
            _check_guest(await _lock_player(connection, caller.player_id))
            await refuse_lookalike(connection, name)
            if not await connection.register_guest(player, name.key, name.skeleton):
                raise name_taken()
            # The password is now another key to the wallet, so the old sessions may lapse.
            await connection.let_sessions_lapse(player.player_id, LAPSE, era.restore_id)
            return await self._sessions.start(connection, era, player, caller)

    async def check_password(self, caller: Caller, player: Player, text: str, field: str) -> None:
        check = partial(self._hashing.matches, player.password_hash, read_password(text, field))
        if not await self._attempts.from_session(caller.session_id, check):
            raise Refusal(reasons.REASON_WRONG_CREDENTIALS, "The password is wrong.", field=field)


async def _lock_player(connection: PasswordConnection, player_id: str) -> Player:
    player = await connection.lock_player(player_id)
    if player is None:
        raise session_ended()
    return player


async def _lock_unchanged(connection: PasswordConnection, checked: Player) -> Player:
    player = await _lock_player(connection, checked.player_id)
    if (player.password_hash, player.second_factor) != (
        checked.password_hash,
        checked.second_factor,
    ):
        raise _wrong_credentials()
    return player


def _check_guest(player: Player) -> None:
    if not player.guest:
        raise Refusal(reasons.REASON_ALREADY_REGISTERED, "This account is registered already.")


def _wrong_credentials() -> Refusal:
    return Refusal(reasons.REASON_WRONG_CREDENTIALS, "The name or the password is wrong.")
