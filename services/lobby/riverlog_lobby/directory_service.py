"""The internal `DirectoryService`."""

from riverlog.errors import Refusal, invalid
from riverlog.internal.v1 import directory_pb2 as pb
from riverlog.v1.account_pb2 import ROLE_AUDITOR, ROLE_OPERATOR
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN, REASON_NAME_TAKEN
from riverlog_lobby.accounts import players
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.accounts.names import (
    Name,
    fill_in_skeletons,
    name_taken,
    read_name,
    refuse_lookalike,
)
from riverlog_lobby.accounts.passwords.hashing import (
    PasswordHashing,
    read_new_password,
    weak_password,
)
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.staff import admin_log
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.rpc.callers import Caller

MAX_NAMESAKES = 200


class DirectoryService:
    def __init__(
        self,
        database: Database,
        ended: EndedSessions,
        passwords: PasswordHashing,
        wallets: WalletClient,
    ) -> None:
        self._database = database
        self._ended = ended
        self._passwords = passwords
        self._wallets = wallets

    async def list_ended_sessions(
        self, request: pb.ListEndedSessionsRequest, _: Caller
    ) -> pb.ListEndedSessionsResponse:
        return await self._ended.after(request.cursor)

    async def find_namesakes(
        self, request: pb.FindNamesakesRequest, caller: Caller
    ) -> pb.FindNamesakesResponse:
        if caller.role != ROLE_AUDITOR:
            message = "Only an auditor can search by name."
            raise Refusal(REASON_FORBIDDEN, message, field="player_name")
        name = read_name(" ".join(request.player_name.split()), "player_name")
        found = await players.find_namesakes(self._database, name, MAX_NAMESAKES + 1)
        if len(found) > MAX_NAMESAKES:
            message = f"More than {MAX_NAMESAKES} accounts have that name; search by id instead."
            raise invalid("player_name", message, MAX_NAMESAKES)
        return pb.FindNamesakesResponse(player_ids=found)

    async def create_staff(
        self, request: pb.CreateStaffRequest, _: Caller
    ) -> pb.CreateStaffResponse:
        name, password = read_name(request.name), read_new_password(request.password)
        if request.role not in (ROLE_AUDITOR, ROLE_OPERATOR):
            raise invalid("role", "A staff account is an auditor's or an operator's.")
        holder = await players.find_registered(self._database, name)
        if holder is None:
            try:
                return pb.CreateStaffResponse(player_id=await self._add(request, name, password))
            except Refusal as refusal:
                holder = await players.find_registered(self._database, name)
                if refusal.reason != REASON_NAME_TAKEN or holder is None:
                    raise
        same_role = holder.role == request.role
        if not (same_role and await self._passwords.matches(holder.password_hash, password)):
            raise name_taken()
        return pb.CreateStaffResponse(player_id=holder.player_id)

    async def _add(self, request: pb.CreateStaffRequest, name: Name, password: str) -> str:
        if not await self._passwords.is_strong(password, name.shown):
            raise weak_password("password")
        password_hash = await self._passwords.hash(password)
        staff = Player(
            players.new_id(), name.shown, password_hash, request.role, False, strong_password=True
        )
        await fill_in_skeletons(self._database)
        async with self._database.transaction() as connection:
            # A player's look-alike of a reserved name must not keep it from the staff.
            if not name.reserved:
                await refuse_lookalike(connection, name)
            await players.add_player(connection, staff, name)
            if request.first_only:
                await _check_first(connection, staff)
            await admin_log.record(
                connection, staff.player_id, "create account", staff.player_id, "Set-up"
            )
        await self._wallets.open(staff.player_id)
        return staff.player_id


async def _check_first(connection: Connection, staff: Player) -> None:
    await connection.execute("SELECT pg_advisory_xact_lock(hashtext('riverlog first staff'))")
    others = await connection.execute(
        """
        SELECT FROM players
        WHERE role = %s AND player_id <> %s AND deleted_at IS NULL AND NOT suspended LIMIT 1
        """,
        (staff.role, staff.player_id),
    )
    if others.rowcount:
        message = "There is one already, who can give the role to another account."
        raise Refusal(REASON_FORBIDDEN, message)
