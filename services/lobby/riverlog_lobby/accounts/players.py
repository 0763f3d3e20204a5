"""The players' rows. A change to an account, its sessions or its bindings locks the row first."""

import os
from typing import NamedTuple

from psycopg.errors import UniqueViolation

from riverlog.errors import Refusal
from riverlog.ids import encode_id
from riverlog.v1 import account_pb2 as pb
from riverlog.v1 import errors_pb2
from riverlog_lobby.accounts.names import Name, name_taken
from riverlog_lobby.accounts.restore_check import not_decided
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.rpc.callers import Caller


class Player(NamedTuple):
    player_id: str
    name: str
    password_hash: str | None
    role: pb.Role.ValueType
    bot: bool
    strong_password: bool | None = None
    """None if the lobby has not seen the password since it began to judge them."""

    @property
    def staff(self) -> bool:
        return self.role != pb.ROLE_PLAYER

    @property
    def guest(self) -> bool:
        return self.password_hash is None

    def profile(self) -> pb.Profile:
        return pb.Profile(player_id=self.player_id, name=self.name, bot=self.bot, guest=self.guest)

    def account(self) -> pb.Account:
        return pb.Account(profile=self.profile(), role=self.role)


PLAYER_COLUMNS = "p.player_id, p.name, p.password_hash, p.role, p.bot, p.strong_password"


def new_id() -> str:
    return encode_id(os.urandom(10))


def signed_in(caller: Caller) -> str:
    """The caller's id."""
    if not caller.player_id:
        raise Refusal(errors_pb2.REASON_TOKEN_MISSING, "This call needs an access token.")
    return caller.player_id


def session_ended() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_INVALID, "The session has ended; sign in again.")


async def find_caller(database: Database, caller: Caller) -> Player:
    """Gateways learn of an ended session up to a second late; an account's own calls never do."""
    found = await database.fetch(
        f"""
        SELECT r.undecided, {PLAYER_COLUMNS}
        FROM players p JOIN sessions s USING (player_id), riverlog_table.latest_restore r
        WHERE p.player_id = %s AND session_id = %s
            AND (p.password_hash IS NULL OR s.restore_id = r.id)
        """,
        (signed_in(caller), caller.session_id),
    )
    if not found:
        raise session_ended()
    undecided, player = found[0][0], Player(*found[0][1:])
    if undecided and not player.guest:
        raise not_decided()
    return player


async def find_registered(database: Database, name: Name) -> Player | None:
    found = await database.fetch(
        f"SELECT {PLAYER_COLUMNS} FROM players p WHERE name_key = %s AND password_hash IS NOT NULL",
        (name.key,),
    )
    return Player(*found[0]) if found else None


async def find_namesakes(database: Database, name: Name, most: int) -> list[str]:
    """The ids of the accounts that have the name but for its spaces and accents, guests too."""
    found = await database.fetch(
        """
        SELECT player_id FROM players
        WHERE bare_name(name_key) = bare_name(%s) AND deleted_at IS NULL LIMIT %s
        """,
        (name.key, most),
    )
    return [player_id for (player_id,) in found]


async def find_players(database: Database, player_ids: list[str]) -> dict[str, Player]:
    found = await database.fetch(
        f"SELECT {PLAYER_COLUMNS} FROM players p WHERE player_id = ANY(%s)", (player_ids,)
    )
    return {row[0]: Player(*row) for row in found}


async def lock_player(connection: Connection, player_id: str) -> Player:
    cursor = await connection.execute(
        f"""
        SELECT {PLAYER_COLUMNS} FROM players p
        WHERE player_id = %s AND deleted_at IS NULL FOR NO KEY UPDATE
        """,
        (player_id,),
    )
    row = await cursor.fetchone()
    if row is None:
        raise session_ended()
    return Player(*row)


async def add_player(connection: Connection, player: Player, name: Name) -> None:
    """Refuses a registered name, also to a guest."""
    cursor = await connection.execute(
        """
        INSERT INTO players
            (player_id, name, password_hash, role, bot, strong_password, name_key, name_skeleton)
        SELECT %s, %s, %s, %s, %s, %s, %s, %s
        WHERE NOT EXISTS (SELECT FROM players WHERE name_key = %s AND password_hash IS NOT NULL)
        ON CONFLICT (name_key) WHERE password_hash IS NOT NULL DO NOTHING
        """,
        (*player, name.key, None if player.guest else name.skeleton, name.key),
    )
    if not cursor.rowcount:
        raise name_taken()


async def register_guest(connection: Connection, player: Player, name: Name) -> None:
    try:
        await connection.execute(
            """
            UPDATE players SET name = %s, name_key = %s, name_skeleton = %s,
                password_hash = %s, strong_password = %s, bot = %s
            WHERE player_id = %s
            """,
            (
                *name,
                name.skeleton,
                player.password_hash,
                player.strong_password,
                player.bot,
                player.player_id,
            ),
        )
    except UniqueViolation:
        raise name_taken() from None


async def set_password(connection: Connection, player: Player) -> None:
    await connection.execute(
        "UPDATE players SET password_hash = %s, strong_password = %s WHERE player_id = %s",
        (player.password_hash, player.strong_password, player.player_id),
    )


async def erase_player(connection: Connection, player_id: str) -> None:
    await connection.execute(
        """
        UPDATE players SET name = '', name_key = '', name_skeleton = NULL, password_hash = NULL,
            strong_password = NULL, deleted_at = now()
        WHERE player_id = %s
        """,
        (player_id,),
    )
