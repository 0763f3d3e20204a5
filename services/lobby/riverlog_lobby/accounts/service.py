"""The public `AccountService`."""

from typing import NamedTuple

from riverlog.clock import Entropy
from riverlog.errors import invalid
from riverlog.ids import is_id
from riverlog.v1 import account_pb2 as pb
from riverlog_lobby.accounts.names import (
    read_name,
    read_players_name,
)
from riverlog_lobby.accounts.outside.sign_in import OutsideSignIn
from riverlog_lobby.accounts.passwords.calls import PasswordCalls
from riverlog_lobby.accounts.passwords.resets import PasswordResets
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.accounts.sign_up import SignUp
from riverlog_lobby.accounts.store import AccountStore
from riverlog_lobby.accounts.ways_in import WaysIn
from riverlog_lobby.ids import new_id
from riverlog_lobby.optional_parts import required
from riverlog_runtime.rpc.callers import Caller

MAX_PROFILES = 200


class Credentials(NamedTuple):
    """What serves the accounts that are not guests."""

    passwords: PasswordCalls
    resets: PasswordResets
    outside: OutsideSignIn | None


class AccountService:
    def __init__(
        self,
        store: AccountStore,
        sessions: Sessions,
        sign_up: SignUp,
        ways_in: WaysIn,
        credentials: Credentials | None,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._sign_up = sign_up
        self._ways_in = ways_in
        self._credentials = credentials
        self._entropy = entropy

    async def create_guest(
        self, request: pb.CreateGuestRequest, caller: Caller
    ) -> pb.CreateGuestResponse:
        await self._ways_in.check("guest")
        player_id = new_id(self._entropy)
        made_up = f"Guest {player_id[:6].upper()}"
        name = read_players_name(request.name) if request.name else read_name(made_up)
        guest = Player(player_id, name.shown, None, pb.ROLE_PLAYER, request.bot)
        return pb.CreateGuestResponse(session=await self._sign_up.add(guest, name, caller))

    async def refresh(self, request: pb.RefreshRequest, caller: Caller) -> pb.RefreshResponse:
        return pb.RefreshResponse(
            session=await self._sessions.refresh(request.refresh_token, caller)
        )

    async def sign_out(self, _: pb.SignOutRequest, caller: Caller) -> pb.SignOutResponse:
        await self._sessions.sign_out(caller)
        return pb.SignOutResponse()

    async def get_account(self, _: pb.GetAccountRequest, caller: Caller) -> pb.GetAccountResponse:
        return pb.GetAccountResponse(account=await self._sessions.account_of(caller))

    async def get_profiles(
        self, request: pb.GetProfilesRequest, _: Caller
    ) -> pb.GetProfilesResponse:
        if len(request.player_ids) > MAX_PROFILES:
            raise invalid("player_ids", f"Ask for at most {MAX_PROFILES} players.", MAX_PROFILES)
        asked = list(dict.fromkeys(filter(is_id, request.player_ids)))
        found = await self._store.find_players(asked)
        return pb.GetProfilesResponse(profiles=[found[i].profile() for i in asked if i in found])

    async def register(self, request: pb.RegisterRequest, caller: Caller) -> pb.RegisterResponse:
        return await required(self._credentials).passwords.register(request, caller)

    async def sign_in(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        return await required(self._credentials).passwords.sign_in(request, caller)

    async def change_password(
        self, request: pb.ChangePasswordRequest, caller: Caller
    ) -> pb.ChangePasswordResponse:
        return await required(self._credentials).passwords.change_password(request, caller)

    async def delete_account(
        self, request: pb.DeleteAccountRequest, caller: Caller
    ) -> pb.DeleteAccountResponse:
        return await required(self._credentials).passwords.delete_account(request, caller)

    async def reset_password(
        self, request: pb.ResetPasswordRequest, _: Caller
    ) -> pb.ResetPasswordResponse:
        return await required(self._credentials).resets.redeem(request)

    async def sign_in_outside(
        self, request: pb.SignInOutsideRequest, caller: Caller
    ) -> pb.SignInOutsideResponse:
        await self._ways_in.check("outside")
        outside = required(required(self._credentials).outside)
        return pb.SignInOutsideResponse(session=await outside.sign_in(request, caller))

    async def get_ways_in(self, _request: pb.GetWaysInRequest, _: Caller) -> pb.GetWaysInResponse:
        ways = pb.GetWaysInResponse(
            guest=await self._ways_in.is_open("guest"),
            password=await self._ways_in.is_open("password"),
            outside=await self._ways_in.is_open("outside"),
            real_money=await self._ways_in.is_real_money(),
        )
        if ways.outside:
            await required(required(self._credentials).outside).describe(ways)
        return ways
