"""The public `SupportService`."""

from datetime import timedelta

from psycopg.errors import UniqueViolation

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.text import clean_text, read_why
from riverlog.v1 import support_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_NOT_REGISTERED, REASON_PLAYER_NOT_FOUND
from riverlog_lobby.accounts.names import (
    fill_in_skeletons,
    name_taken,
    read_name,
    read_players_name,
)
from riverlog_lobby.accounts.outside.sign_in import identity_hash
from riverlog_lobby.accounts.passwords.resets import PasswordResets
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.players import Player, player_not_found
from riverlog_lobby.accounts.postgres_store import PLAYER_COLUMNS
from riverlog_lobby.care.chat_reports import ChatReports
from riverlog_lobby.staff.acts import NOTE, StaffActs
from riverlog_lobby.staff.listings import read_listings
from riverlog_lobby.staff.name_search import NameSearch
from riverlog_lobby.tables.places import MAX_PLACES_LISTED
from riverlog_lobby.tables.store import TableListStore
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.rpc.callers import Caller

MAX_FOUND = 50
MAX_NOTE = 1_000
MAX_ACTIONS = 200
MAX_MUTE_MINUTES = 10 * 366 * 24 * 60


class SupportService:
    def __init__(
        self,
        store: PasswordStore,
        table_list: TableListStore,
        acts: StaffActs,
        names: NameSearch,
        resets: PasswordResets,
        reports: ChatReports,
        wallets: WalletClient,
        issuer: str,
    ) -> None:
        self._store = store
        self._table_list = table_list
        self._acts = acts
        self._names = names
        self._resets = resets
        self._reports = reports
        self._wallets = wallets
        self._issuer = issuer

    async def find_players(
        self, request: pb.FindPlayersRequest, caller: Caller
    ) -> pb.FindPlayersResponse:
        await self._acts.confirm(caller)
        player_ids = await self._names.by_id_or_part(request.text, MAX_FOUND + 2)
        found = await read_listings(self._store, player_ids)
        return pb.FindPlayersResponse(players=found[:MAX_FOUND], more=len(found) > MAX_FOUND)

    async def find_account(
        self, request: pb.FindAccountRequest, caller: Caller
    ) -> pb.FindAccountResponse:
        await self._acts.confirm(caller)
        if bool(request.name) == bool(request.outside_subject):
            raise invalid("name", "Give either a name or an outside subject.")
        if request.name:
            player = await self._store.find_registered(read_name(request.name).key)
            field, message = "name", "No registered account has that name; a guest goes by its id."
        else:
            found = await self._store.fetch(
                f"SELECT {PLAYER_COLUMNS} FROM identities "
                "JOIN players p USING (player_id) WHERE identity_hash = %s",
                (identity_hash(self._issuer, request.outside_subject),),
            )
            player = Player(*found[0]) if found else None
            field, message = "outside_subject", "Nobody with that subject has an account here."
        if player is None:
            raise Refusal(REASON_PLAYER_NOT_FOUND, message, field=field)
        return pb.FindAccountResponse(profile=player.profile())

    async def get_player(
        self, request: pb.GetPlayerRequest, caller: Caller
    ) -> pb.GetPlayerResponse:
        await self._acts.confirm(caller)
        player_id = request.player_id
        found = await read_listings(self._store, [player_id]) if is_id(player_id) else []
        if not found:
            raise player_not_found()
        places = (await self._table_list.read_places([player_id], MAX_PLACES_LISTED))[player_id]
        for place in places.places:
            place.ClearField("invitation_code")
        notes = await self._acts.read("target = %s AND action = %s", (player_id, NOTE), MAX_ACTIONS)
        others = await self._acts.read(
            "target = %s AND action <> %s", (player_id, NOTE), MAX_ACTIONS
        )
        return pb.GetPlayerResponse(
            player=found[0],
            balance=(await self._wallets.holdings(player_id)).balance,
            places=places,
            notes=notes.values(),
            actions=others.values(),
        )

    async def add_note(self, request: pb.AddNoteRequest, caller: Caller) -> pb.AddNoteResponse:
        text = clean_text(" ".join(request.text.split()), "text", "A note", MAX_NOTE, joiner=True)
        async with self._acts.changing(caller, NOTE, request.player_id, text):
            return pb.AddNoteResponse()

    async def issue_reset_code(
        self, request: pb.IssueResetCodeRequest, caller: Caller
    ) -> pb.IssueResetCodeResponse:
        why = read_why(request.why)
        async with self._acts.changing(caller, "reset password", request.player_id, why) as (
            connection,
            player,
        ):
            if player.guest or player.outside:
                kind = "is a guest" if player.guest else "signs in outside"
                message = f"This account {kind}, and has no password to reset."
                raise Refusal(REASON_NOT_REGISTERED, message, field="player_id")
            code, expires_ms = await self._resets.issue(connection, player.player_id)
        return pb.IssueResetCodeResponse(code=code, expires_ms=expires_ms)

    async def rename_player(
        self, request: pb.RenamePlayerRequest, caller: Caller
    ) -> pb.RenamePlayerResponse:
        """The record holds neither name, as deleting an account must erase its names."""
        why = read_why(request.why)
        await fill_in_skeletons(self._store)
        async with self._acts.changing(caller, "rename", request.player_id, why) as (
            connection,
            player,
        ):
            name = (read_name if player.staff else read_players_name)(request.name)
            own = set() if player.guest else {read_name(player.name).key}
            if set(await connection.lock_skeleton(name.skeleton)) - own:
                raise name_taken("Another account has that name, or one that looks the same.")
            try:
                await connection.fetch(
                    "UPDATE players SET name = %s, name_key = %s, name_skeleton = %s "
                    "WHERE player_id = %s",
                    (
                        name.shown,
                        name.key,
                        None if player.guest else name.skeleton,
                        player.player_id,
                    ),
                )
            except UniqueViolation:
                raise name_taken() from None
        return pb.RenamePlayerResponse()

    async def mute_chat(self, request: pb.MuteChatRequest, caller: Caller) -> pb.MuteChatResponse:
        minutes, why = request.minutes, read_why(request.why)
        if minutes > MAX_MUTE_MINUTES:
            raise invalid(
                "minutes", "A player can be muted for at most ten years.", MAX_MUTE_MINUTES
            )
        action = f"mute for {minutes:,} min" if minutes else "unmute"
        async with self._acts.changing(caller, action, request.player_id, why) as (
            connection,
            player,
        ):
            [(until_ms,)] = await connection.fetch(
                "UPDATE players SET muted_until = now() + %s WHERE player_id = %s "
                "RETURNING epoch_ms(muted_until)",
                (timedelta(minutes=minutes), player.player_id),
            )
        return pb.MuteChatResponse(until_ms=until_ms)

    async def list_chat_reports(
        self, request: pb.ListChatReportsRequest, caller: Caller
    ) -> pb.ListChatReportsResponse:
        await self._acts.confirm(caller)
        return await self._reports.page(request)

    async def close_chat_report(
        self, request: pb.CloseChatReportRequest, caller: Caller
    ) -> pb.CloseChatReportResponse:
        why = read_why(request.why)
        async with self._acts.doing(
            caller, "close chat report", str(request.report_id), why
        ) as connection:
            await self._reports.close(connection, request.report_id, why)
        return pb.CloseChatReportResponse()
