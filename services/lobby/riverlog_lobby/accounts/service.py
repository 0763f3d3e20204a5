"""The public `AccountService`.

A password is hashed or checked before the transaction that acts on it, never inside. So each such
transaction locks the player's row and makes sure that the password is still the one it checked.
"""

from contextlib import suppress
from functools import partial

import structlog

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import account_pb2 as pb
from riverlog.v1 import errors_pb2 as reasons
from riverlog_lobby.accounts import players
from riverlog_lobby.accounts.account_use import read_holdings
from riverlog_lobby.accounts.names import (
    Name,
    fill_in_skeletons,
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
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import (
    Sessions,
    end_sessions,
    end_sessions_of,
    let_sessions_lapse,
)
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.rpc.callers import Caller

log = structlog.get_logger()

MAX_PROFILES = 200


class AccountService:
    def __init__(
        self,
        database: Database,
        restores: RestoreCheck,
        sessions: Sessions,
        passwords: PasswordHashing,
        guesses: PasswordAttempts,
        wallets: WalletClient,
    ) -> None:
        self._database = database
        self._restores = restores
        self._sessions = sessions
        self._passwords = passwords
        self._guesses = guesses
        self._wallets = wallets

    async def create_guest(
        self, request: pb.CreateGuestRequest, _: Caller
    ) -> pb.CreateGuestResponse:
        player_id = players.new_id()
        made_up = f"Guest {player_id[:6].upper()}"
        name = read_players_name(request.name) if request.name else read_name(made_up)
        guest = Player(player_id, name.shown, None, pb.ROLE_PLAYER, request.bot)
        return pb.CreateGuestResponse(session=await self._sign_up(guest, name))

    async def register(self, request: pb.RegisterRequest, caller: Caller) -> pb.RegisterResponse:
        name, password = read_players_name(request.name), read_new_password(request.password)
        if caller.player_id:
            session = await self._register_guest(caller, name, password, request.bot)
        else:
            new = Player(players.new_id(), name.shown, None, pb.ROLE_PLAYER, request.bot)
            session = await self._sign_up(await self._with_password(new, password), name)
        await self._guesses.know(name.key, caller.address)
        return pb.RegisterResponse(session=session)

    async def sign_in(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        name, password = read_name(request.name), read_password(request.password)
        player = await players.find_registered(self._database, name)
        check = partial(self._passwords.matches, player.password_hash if player else None, password)
        matches = await self._guesses.from_address(name.key, caller.address, check)
        if player is None or not matches:
            raise _wrong_credentials()
        await self._guesses.know(name.key, caller.address)
        strong = player.strong_password
        if strong is None:
            with suppress(Refusal):  # If the queue is full, the next sign-in will do.
                strong = await self._passwords.is_strong(password, player.name)
        if player.staff and strong is False:
            log.warning("a member of staff has a weak password", player=player.player_id)
        async with self._restores.transaction() as (connection, era):
            player = await _lock_unchanged(connection, player)
            if player.strong_password is None:
                await players.set_password(connection, player._replace(strong_password=strong))
            return pb.SignInResponse(session=await self._sessions.start(connection, era, player))

    async def refresh(self, request: pb.RefreshRequest, _: Caller) -> pb.RefreshResponse:
        return pb.RefreshResponse(session=await self._sessions.refresh(request.refresh_token))

    async def sign_out(self, _: pb.SignOutRequest, caller: Caller) -> pb.SignOutResponse:
        players.signed_in(caller)
        async with self._restores.transaction() as (connection, _era):
            await end_sessions(connection, [caller.session_id])
        return pb.SignOutResponse()

    async def get_account(self, _: pb.GetAccountRequest, caller: Caller) -> pb.GetAccountResponse:
        player = await players.find_caller(self._database, caller)
        return pb.GetAccountResponse(account=player.account())

    async def get_profiles(
        self, request: pb.GetProfilesRequest, _: Caller
    ) -> pb.GetProfilesResponse:
        if len(request.player_ids) > MAX_PROFILES:
            raise invalid("player_ids", f"Ask for at most {MAX_PROFILES} players.", MAX_PROFILES)
        asked = list(dict.fromkeys(filter(is_id, request.player_ids)))
        found = await players.find_players(self._database, asked)
        return pb.GetProfilesResponse(profiles=[found[i].profile() for i in asked if i in found])

    async def change_password(
        self, request: pb.ChangePasswordRequest, caller: Caller
    ) -> pb.ChangePasswordResponse:
        player = await players.find_caller(self._database, caller)
        if player.guest:
            message = "A guest has no password to change; register instead."
            raise Refusal(reasons.REASON_NOT_REGISTERED, message)
        new_password = read_new_password(request.new_password, "new_password")
        await self._check_password(caller, player, request.old_password, "old_password")
        changed = await self._with_password(player, new_password)
        async with self._restores.transaction() as (connection, _):
            if (await _lock_unchanged(connection, player)).staff and not changed.strong_password:
                raise weak_password("new_password")
            await players.set_password(connection, changed)
            await end_sessions_of(connection, player.player_id, but=caller.session_id)
        return pb.ChangePasswordResponse()

    async def delete_account(
        self, request: pb.DeleteAccountRequest, caller: Caller
    ) -> pb.DeleteAccountResponse:
        player = await players.find_caller(self._database, caller)
        player_id = player.player_id
        if not player.guest:
            await self._check_password(caller, player, request.password, "password")
        elif request.password:
            raise invalid("password", "A guest has no password; leave it empty.")
        async with self._restores.transaction() as (connection, _):
            await _lock_unchanged(connection, player)
            holdings = await read_holdings(connection, player_id)
            if holdings.seated:
                message = "Leave every table and waiting list, and wait for the payouts, first."
                raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message)
            if available := holdings.real_win:
                message = f"The wallet still holds {available:,} WIN; withdraw it first."
                raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message, limit=available)
            await players.erase_player(connection, player_id)
            await end_sessions_of(connection, player_id)
        return pb.DeleteAccountResponse()

    async def _with_password(self, player: Player, password: str) -> Player:
        return player._replace(
            password_hash=await self._passwords.hash(password),
            strong_password=await self._passwords.is_strong(password, player.name),
        )

    async def _sign_up(self, player: Player, name: Name) -> pb.Session:
        await fill_in_skeletons(self._database)
        async with self._restores.transaction() as (connection, era):
            await refuse_lookalike(connection, name)
            await players.add_player(connection, player, name)
            session = await self._sessions.start(connection, era, player)
        await self._wallets.open(player.player_id)
        return session

    async def _register_guest(
        self, caller: Caller, name: Name, password: str, bot: bool
    ) -> pb.Session:
        """The guest's session goes on beside the new one, so that its open streams do."""
        guest = await players.find_caller(self._database, caller)
        _check_guest(guest)
        player = guest._replace(name=name.shown, bot=guest.bot or bot)
        player = await self._with_password(player, password)
        await fill_in_skeletons(self._database)
        async with self._restores.transaction() as (connection, era):
            _check_guest(await players.lock_player(connection, caller.player_id))
            await refuse_lookalike(connection, name)
            await players.register_guest(connection, player, name)
            await let_sessions_lapse(connection, era, player.player_id)
            return await self._sessions.start(connection, era, player)

    async def _check_password(self, caller: Caller, player: Player, text: str, field: str) -> None:
        check = partial(self._passwords.matches, player.password_hash, read_password(text, field))
        if not await self._guesses.from_session(caller.session_id, check):
            raise Refusal(reasons.REASON_WRONG_CREDENTIALS, "The password is wrong.", field=field)


async def _lock_unchanged(connection: Connection, checked: Player) -> Player:
    player = await players.lock_player(connection, checked.player_id)
    if player.password_hash != checked.password_hash:
        raise _wrong_credentials()
    return player


def _check_guest(player: Player) -> None:
    if not player.guest:
        raise Refusal(reasons.REASON_ALREADY_REGISTERED, "This account already has a password.")


def _wrong_credentials() -> Refusal:
    return Refusal(reasons.REASON_WRONG_CREDENTIALS, "The name or the password is wrong.")
