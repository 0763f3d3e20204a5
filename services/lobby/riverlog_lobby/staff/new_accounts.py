"""Creates an auditor's or an operator's account. Asking again gives the same one."""

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.directory_pb2 import CreateStaffRequest
from riverlog.v1.account_pb2 import ROLE_AUDITOR, ROLE_OPERATOR
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN, REASON_NAME_TAKEN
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
from riverlog_lobby.accounts.sign_up import add_player
from riverlog_lobby.ids import new_id
from riverlog_lobby.staff.admin_log import AdminLog
from riverlog_lobby.staff.store import StaffStore
from riverlog_lobby.wallet_client import WalletClient


class NewStaffAccounts:
    def __init__(
        self,
        store: StaffStore,
        hashing: PasswordHashing,
        admin_log: AdminLog,
        wallets: WalletClient,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._hashing = hashing
        self._admin_log = admin_log
        self._wallets = wallets
        self._entropy = entropy

    async def create(self, request: CreateStaffRequest) -> str:
        """The account's player id."""
        name, password = read_name(request.name), read_new_password(request.password)
        if request.role not in (ROLE_AUDITOR, ROLE_OPERATOR):
            raise invalid("role", "A staff account is an auditor's or an operator's.")
        holder = await self._store.find_registered(name.key)
        if holder is None:
            try:
                return await self._add(request, name, password)
            except Refusal as refusal:
                holder = await self._store.find_registered(name.key)
                if refusal.reason != REASON_NAME_TAKEN or holder is None:
                    raise
        same_role = holder.role == request.role
        if not (same_role and await self._hashing.matches(holder.password_hash, password)):
            raise name_taken()
        return holder.player_id

    async def _add(self, request: CreateStaffRequest, name: Name, password: str) -> str:
        if not await self._hashing.is_strong(password, name.shown):
            raise weak_password("password")
        player_id, password_hash = new_id(self._entropy), await self._hashing.hash(password)
        staff = Player(
            player_id, name.shown, password_hash, request.role, bot=False, strong_password=True
        )
        await fill_in_skeletons(self._store)
        async with self._store.connection() as connection, connection.transaction():
            # A player's look-alike of a reserved name must not keep it from the staff.
            if not name.reserved:
                await refuse_lookalike(connection, name)
            await add_player(connection, staff, name)
            if request.first_only and await connection.has_colleague(staff):
                message = "There is one already, who can give the role to another account."
                raise Refusal(REASON_FORBIDDEN, message)
            await self._admin_log.record(
                connection, player_id, "create account", player_id, "Set-up"
            )
        await self._wallets.open(player_id)
        return player_id
