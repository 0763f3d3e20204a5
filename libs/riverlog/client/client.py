"""One player's connection to Riverlog: the account, the wallet, the lobby, and ways to a table."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Self

import grpc

from riverlog.client.care import Care
from riverlog.client.login import CLOSED, DoubtfulRefusal, Login
from riverlog.client.paging import read_pages
from riverlog.client.request_queue import RequestQueue
from riverlog.client.stream import PlayStream
from riverlog.client.table import CATCH_UP_S, Table
from riverlog.client.tournaments import Tournaments
from riverlog.client.world import World, real_world
from riverlog.errors import Refusal
from riverlog.ids import check_table_id
from riverlog.v1 import account_pb2 as accounts
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import history_pb2 as history
from riverlog.v1 import lobby_pb2 as lobby
from riverlog.v1 import wallet_pb2 as wallet
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.table_pb2 import Command, PlayerUpdate, TakeSeat
from riverlog.v1.view_pb2 import SEAT_STATUS_BUYING_IN
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub


class Client:
    """Use it as `async with Client("127.0.0.1:8401") as client`.

    Whatever fails for a passing reason is tried again for `patience_s` seconds (`math.inf` for
    ever). Every failure is a `Refusal`. `credentials` turn TLS on.
    """

    def __init__(
        self,
        address: str,
        *,
        credentials: grpc.ChannelCredentials | None = None,
        patience_s: float = 60.0,
        send_seeds: bool = True,
        _world: World | None = None,
    ) -> None:
        if not patience_s > 0:
            raise ValueError(f"patience_s must be above 0, not {patience_s}.")
        self._world = world = _world or real_world(address, credentials)
        self._accounts = AccountServiceStub(world.channel)
        self._lobby = LobbyServiceStub(world.channel)
        self._wallet = WalletServiceStub(world.channel)
        self._history = HistoryServiceStub(world.channel)
        requests = RequestQueue()
        self._login = Login(world, address, patience_s, requests.put_token)
        self._stream = PlayStream(world, self._login, requests)
        self.care = Care(world.channel, self._login)
        """Limits, breaks, reminders, muting, sessions, results and the player's own data."""
        self.tournaments = Tournaments(self._login, self._stream, self.watch)
        """Finding, entering and playing tournaments, and the player's results in them."""
        self._send_seeds = send_seeds
        self._tables: dict[str, Table] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Hang up. The session and any seats stay, and the tables' clocks go on."""
        await self._login.close()
        await self._stream.stop(CLOSED)
        await self._world.channel.close()

    @property
    def player_id(self) -> str:
        """Empty while nobody is signed in, like the tokens."""
        return self._login.player_id

    @property
    def access_token(self) -> str:
        """The present token, for calls of your own. The client renews it before it expires."""
        return self._login.session.access_token

    @property
    def refresh_token(self) -> str:
        """What `resume` needs. For a guest it is the only key to the wallet."""
        return self._login.session.refresh_token

    async def create_guest(self, name: str = "", *, bot: bool = False) -> accounts.Account:
        """Make an account with no password, and sign in to it."""
        request = accounts.CreateGuestRequest(name=name, bot=bot)
        answer = await self._login.call(self._accounts.CreateGuest, request, signed=False)
        return await self._adopt(answer.session)

    async def register(self, name: str, password: str, *, bot: bool = False) -> accounts.Account:
        """Make an account with a password. A guest who is signed in keeps the id and the wallet."""
        request = accounts.RegisterRequest(name=name, password=password, bot=bot)
        try:
            signed = bool(self.access_token)
            answer = await self._login.call(self._accounts.Register, request, signed=signed)
        except DoubtfulRefusal as refusal:
            return await self._confirm_password(name, password, refusal)
        return await self._adopt(answer.session)

    async def sign_in(self, name: str, password: str, *, code: str = "") -> accounts.Account:
        """Start a session, with the second factor's `code` if the account has one.

        Tables that were watched as another player are unwatched.
        """
        request = accounts.SignInRequest(name=name, password=password, second_factor_code=code)
        answer = await self._login.call(self._accounts.SignIn, request, signed=False)
        return await self._adopt(answer.session)

    async def ways_in(self) -> accounts.GetWaysInResponse:
        """The ways to sign in that this card room offers."""
        return await self._login.call(
            self._accounts.GetWaysIn, accounts.GetWaysInRequest(), signed=False
        )

    async def sign_in_outside(
        self, id_token: str, *, nonce: str = "", name: str = ""
    ) -> accounts.Account:
        """Start a session with an ID token from the room's OpenID Connect provider.

        The first time makes the account, called `name` if given. A guest who is signed in then
        keeps the id and the wallet.
        """
        request = accounts.SignInOutsideRequest(id_token=id_token, nonce=nonce, name=name)
        signed = self._login.session.account.profile.guest
        answer = await self._login.call(self._accounts.SignInOutside, request, signed=signed)
        return await self._adopt(answer.session)

    async def reset_password(self, code: str, new_password: str) -> accounts.Account:
        """Set a password with a one-time code from support, and sign in with it."""
        request = accounts.ResetPasswordRequest(code=code, new_password=new_password)
        answer = await self._login.call(self._accounts.ResetPassword, request, signed=False)
        return await self.sign_in(answer.name, new_password)

    async def resume(self, refresh_token: str) -> accounts.Account:
        """Go on with an earlier session. `places` then tells where the player sits."""
        request = accounts.RefreshRequest(refresh_token=refresh_token)
        answer = await self._login.call(self._accounts.Refresh, request, signed=False)
        return await self._adopt(answer.session)

    async def sign_out(self) -> None:
        """End the session. A guest can never get back in."""
        try:
            await self._login.call(self._accounts.SignOut, accounts.SignOutRequest())
        except Refusal as refusal:
            if refusal.reason != reasons.REASON_TOKEN_INVALID:
                raise
        await self._adopt(accounts.Session())

    async def change_password(self, old_password: str, new_password: str) -> None:
        """Change the password, and end the player's other sessions."""
        name = self._login.session.account.profile.name
        request = accounts.ChangePasswordRequest(
            old_password=old_password, new_password=new_password
        )
        try:
            await self._login.call(self._accounts.ChangePassword, request)
        except DoubtfulRefusal as refusal:
            await self._confirm_password(name, new_password, refusal)

    async def delete_account(self, password: str = "") -> None:
        """Erase the name and the password for good. A guest needs no password."""
        request = accounts.DeleteAccountRequest(password=password)
        try:
            await self._login.call(self._accounts.DeleteAccount, request)
        except DoubtfulRefusal as refusal:
            if refusal.reason != reasons.REASON_TOKEN_INVALID:
                raise
        await self._adopt(accounts.Session())

    async def profiles(self, player_ids: Iterable[str]) -> list[accounts.Profile]:
        """The names of up to 200 players, and whether each is a bot."""
        request = accounts.GetProfilesRequest(player_ids=player_ids)
        return list((await self._login.call(self._accounts.GetProfiles, request)).profiles)

    async def balance(self) -> wallet.Balance:
        """The WIN in the wallet and at tables."""
        return (await self._login.call(self._wallet.GetBalance, wallet.GetBalanceRequest())).balance

    async def statement(self, *, limit: int = 200) -> list[wallet.StatementEntry]:
        """The latest ledger entries, newest first."""
        method, request = self._wallet.GetStatement, wallet.GetStatementRequest()
        return await read_pages(self._login, method, request, lambda page: page.entries, limit)

    async def hands(self, *, table_id: str = "", limit: int = 200) -> list[history.HandSummary]:
        """The player's newest finished hands, newest first."""
        request = history.SearchHandsRequest(filter=history.HandFilter(table_id=table_id))
        method = self._history.SearchHands
        return await read_pages(self._login, method, request, lambda page: page.hands, limit)

    async def hand(self, hand_id: str) -> history.HandRecord:
        """One finished hand, step by step, with the cards that the player saw."""
        request = history.GetHandRequest(hand_id=hand_id)
        return (await self._login.call(self._history.GetHand, request)).hand

    async def proof(self, hand_id: str) -> history.Proof:
        """The proof of a finished hand's deal, for `Table.check_deal`."""
        request = history.GetProofRequest(hand_id=hand_id)
        return (await self._login.call(self._history.GetProof, request)).proof

    async def claim_refill(self) -> wallet.ClaimRefillResponse:
        """Take the daily play money of a player who is broke."""
        request = wallet.ClaimRefillRequest(command_id=self._world.new_command_id())
        return await self._login.call(self._wallet.ClaimRefill, request)

    def feed(self) -> AsyncIterator[PlayerUpdate]:
        """Changes to the player's balance and seats, starting with a snapshot.

        More than 256 unread changes are replaced by one with the latest balance and places.
        """
        return self._stream.feed()

    async def rooms(self) -> list[lobby.Room]:
        """The rooms and their stakes."""
        return list((await self._login.call(self._lobby.ListRooms, lobby.ListRoomsRequest())).rooms)

    async def tables(
        self,
        room_id: str = "",
        *,
        min_stake: int = 0,
        max_stake: int = 0,
        min_free_seats: int = 0,
        game: game.Game.ValueType = game.GAME_UNSPECIFIED,
        options: game.TableOptions | None = None,
        limit: int = 200,
    ) -> list[lobby.TableListing]:
        """The open public tables that fit, lowest stake first. See `TableFilter`."""
        wanted = lobby.TableFilter(
            room_id=room_id,
            min_stake=min_stake,
            max_stake=max_stake,
            min_free_seats=min_free_seats,
            game=game,
            options=options,
        )
        method, request = self._lobby.ListTables, lobby.ListTablesRequest(filter=wanted)
        return await read_pages(self._login, method, request, lambda page: page.tables, limit)

    async def find_invitation(self, invitation_code: str) -> lobby.TableListing:
        """The private table that a code opens."""
        request = lobby.FindInvitationRequest(invitation_code=invitation_code)
        return (await self._login.call(self._lobby.FindInvitation, request)).table

    async def places(self) -> list[lobby.Place]:
        """Where the player sits and waits. A tournament's seat has `table.settings.tournament`."""
        answer = await self._login.call(self._lobby.GetPlaces, lobby.GetPlacesRequest())
        return list(answer.places.places)

    async def watch(self, table_id: str, invitation_code: str = "") -> Table:
        """Follow a table. Asked again for a table that it follows, it gives the same `Table`."""
        check_table_id(table_id)
        watches = self._stream.watches
        if table_id not in watches:
            new = Table(self._stream, table_id, invitation_code, send_seeds=self._send_seeds)
            self._tables = {key: table for key, table in self._tables.items() if key in watches}
            self._tables[table_id] = new
        elif invitation_code:
            watches[table_id].invitation_code = invitation_code
        table = self._tables[table_id]
        try:
            async with asyncio.timeout(self._login.patience_s):
                await table.until(lambda table: table.seq)
        except TimeoutError:
            table.unwatch()
            message = f"Table {table_id} cannot be reached right now; try again."
            raise Refusal(reasons.REASON_UNAVAILABLE, message) from None
        return table

    async def create_table(
        self,
        room_id: str,
        stake: int,
        buy_in: int,
        *,
        name: str = "",
        seats: int = 0,
        min_raise: game.MinRaise.ValueType = game.MIN_RAISE_UNSPECIFIED,
        newcomers_wait: bool = False,
        private: bool = False,
        no_pauses: bool = False,
        options: game.TableOptions | None = None,
    ) -> Table:
        """Open a table, and sit down in its first seat. See `CreateTableRequest`."""
        request = lobby.CreateTableRequest(
            command_id=self._world.new_command_id(),
            room_id=room_id,
            stake=stake,
            buy_in=buy_in,
            name=name,
            seats=seats,
            min_raise=min_raise,
            newcomers_wait=newcomers_wait,
            private=private,
            no_pauses=no_pauses,
            options=options,
        )
        answer = await self._login.call(self._lobby.CreateTable, request)
        return await self._watch_seated(answer.table_id, answer.invitation_code)

    async def sit_down(self, table_id: str, buy_in: int, invitation_code: str = "") -> Table:
        """Take any free seat without watching first, which a host may not allow."""
        check_table_id(table_id)
        ask = TakeSeat(buy_in=buy_in, invitation_code=invitation_code)
        command = Command(id=self._world.new_command_id(), table_id=table_id, take_seat=ask)
        await self._stream.send(command)
        return await self._watch_seated(table_id, invitation_code)

    async def quick_seat(
        self, room_id: str, buy_in: int, *, stake: int = 0, options: game.TableOptions | None = None
    ) -> Table:
        """Sit down at a public table with exactly these options. One is opened if none fits."""
        request = lobby.QuickSeatRequest(
            command_id=self._world.new_command_id(),
            room_id=room_id,
            stake=stake,
            buy_in=buy_in,
            options=options,
        )
        answer = await self._login.call(self._lobby.QuickSeat, request)
        return await self._watch_seated(answer.table_id, "")

    async def move(
        self,
        table: Table,
        buy_in: int,
        *,
        to_table_id: str = "",
        invitation_code: str = "",
        options: game.TableOptions | None = None,
    ) -> Table:
        """Leave `table` and unwatch it, for the one named or else another of the same stake.

        A table with other options than the old one's must be asked for by its `options`.
        """
        request = lobby.MoveTableRequest(
            command_id=self._world.new_command_id(),
            from_table_id=table.id,
            to_table_id=to_table_id,
            buy_in=buy_in,
            invitation_code=invitation_code,
            options=options,
        )
        answer = await self._login.call(self._lobby.MoveTable, request)
        table.unwatch()
        return await self._watch_seated(answer.table_id, invitation_code)

    async def change_invitation(self, table: Table) -> str:
        """As the host, replace the table's invitation code, and return the new one."""
        request = lobby.ChangeInvitationRequest(table_id=table.id)
        code: str = (await self._login.call(self._lobby.ChangeInvitation, request)).invitation_code
        if watch := self._stream.watches.get(table.id):
            watch.invitation_code = code
        return code

    async def scores(self, table_id: str) -> list[lobby.Score]:
        """Who is up and who is down at a private table, for its host and its players."""
        request = lobby.GetScoresRequest(table_id=table_id)
        return list((await self._login.call(self._lobby.GetScores, request)).scores)

    async def _watch_seated(self, table_id: str, invitation_code: str) -> Table:
        table = await self.watch(table_id, invitation_code)
        # The gateway's picture can be a moment behind the lobby's answer.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(CATCH_UP_S):
                await table.until(
                    lambda t: (seat := t.seat) and seat.status != SEAT_STATUS_BUYING_IN
                )
        return table

    async def _adopt(self, session: accounts.Session) -> accounts.Account:
        if session.account.profile.player_id != self.player_id:
            await self._stream.stop("The player has signed out.")
        self._login.adopt(session)
        return session.account

    async def _confirm_password(self, name: str, password: str, doubt: Refusal) -> accounts.Account:
        """If the password opens the account, the try whose answer was lost has set it."""
        request = accounts.SignInRequest(name=name, password=password)
        try:
            answer = await self._login.call(self._accounts.SignIn, request, signed=False)
        except Refusal:
            raise doubt from None
        if self.player_id not in ("", answer.session.account.profile.player_id):
            raise doubt
        return await self._adopt(answer.session)
