"""Creates staff accounts: for the set-up, with a password, or for an operator, with a code."""

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.directory_pb2 import CreateStaffRequest
from riverlog.text import read_why
from riverlog.v1.account_pb2 import Role
from riverlog.v1.admin_pb2 import AddStaffRequest, AddStaffResponse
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
from riverlog_lobby.accounts.passwords.resets import PasswordResets
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import NO_PASSWORD, Player
from riverlog_lobby.accounts.postgres_store import IS_SUSPENDED
from riverlog_lobby.accounts.sign_up import add_player
from riverlog_lobby.ids import new_id
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.rpc.access_rules import STAFF, role_name
from riverlog_runtime.rpc.callers import Caller


def check_staff_role(role: Role.ValueType) -> None:
    if role not in STAFF:
        raise invalid("role", "The role must be support, cashier, auditor or operator.")


class NewStaffAccounts:
    def __init__(
        self,
        store: PasswordStore,
        hashing: PasswordHashing,
        resets: PasswordResets,
        acts: StaffActs,
        wallets: WalletClient,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._hashing = hashing
        self._resets = resets
        self._acts = acts
        self._wallets = wallets
        self._entropy = entropy

    async def add_colleague(self, request: AddStaffRequest, caller: Caller) -> AddStaffResponse:
        name, why, player_id = read_name(request.name), read_why(request.why), new_id(self._entropy)
        check_staff_role(request.role)
        await fill_in_skeletons(self._store)
        async with self._acts.doing(
            caller, f"add {role_name(request.role)}", player_id, why
        ) as connection:
            await _insert(
                connection, Player(player_id, name.shown, NO_PASSWORD, request.role, False), name
            )
            code, expires_ms = await self._resets.issue(connection, player_id)
        await self._wallets.open(player_id)
        return AddStaffResponse(player_id=player_id, code=code, expires_ms=expires_ms)

    async def create(self, request: CreateStaffRequest) -> str:
        """The account's player id. Asking again gives the same one."""
        player_id = await self._find_or_add(request)
        if request.second_factor_secret:
            await self._store.fetch(
                """
                UPDATE players SET totp_secret = %s, totp_step = NULL
                WHERE player_id = %s AND totp_secret IS NULL
                    AND NOT (SELECT play_money FROM riverlog_wallet.ledger_mode)
                """,
                (request.second_factor_secret, player_id),
            )
        return player_id

    async def _find_or_add(self, request: CreateStaffRequest) -> str:
        name, password = read_name(request.name), read_new_password(request.password)
        check_staff_role(request.role)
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
            await _insert(connection, staff, name)
            if request.first_only and await _has_colleague(connection, staff):
                message = "There is one already, who can give the role to another account."
                raise Refusal(REASON_FORBIDDEN, message)
            await self._acts.write(connection, player_id, "create account", player_id, "Set-up")
        await self._wallets.open(player_id)
        return player_id


async def _insert(connection: PasswordConnection, staff: Player, name: Name) -> None:
    # A player's look-alike of a reserved name must not keep it from the staff.
    if not name.reserved:
        await refuse_lookalike(connection, name)
    await add_player(connection, staff, name)


async def _has_colleague(connection: PasswordConnection, staff: Player) -> bool:
    """Whether another account that can sign in has the role. Callers take turns."""
    await connection.fetch("SELECT pg_advisory_xact_lock(hashtext('riverlog first staff'))")
    found = await connection.fetch(
        f"""
        SELECT 1 FROM players
        WHERE role = %s AND player_id <> %s AND password_hash <> %s AND NOT {IS_SUSPENDED} LIMIT 1
        """,
        (staff.role, staff.player_id, NO_PASSWORD),
    )
    return bool(found)
