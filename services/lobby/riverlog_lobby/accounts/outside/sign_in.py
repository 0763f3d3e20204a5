"""The account of an outside identity, which is the pair of issuer and subject and nothing else."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.v1 import account_pb2 as pb
from riverlog_lobby.accounts.names import (
    Name,
    fill_in_skeletons,
    name_taken,
    read_name,
    read_players_name,
    refuse_lookalike,
)
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import NO_PASSWORD, Player
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import LAPSE, Sessions
from riverlog_lobby.accounts.sign_up import add_player
from riverlog_lobby.ids import new_id
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.rpc.callers import Caller

if TYPE_CHECKING:  # A room with no provider need not load an HTTP client.
    from riverlog_lobby.accounts.outside.provider import Provider


def identity_hash(issuer: str, subject: str) -> bytes:
    """Stored, so it can never change. An issuer has no space in it."""
    return hashlib.sha256(f"{issuer} {subject}".encode()).digest()


class OutsideSignIn:
    def __init__(
        self,
        provider: "Provider",
        store: PasswordStore,
        restores: RestoreCheck,
        sessions: Sessions,
        wallets: WalletClient,
        entropy: Entropy,
    ) -> None:
        self._provider = provider
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._wallets = wallets
        self._entropy = entropy

    async def describe(self, ways: pb.GetWaysInResponse) -> None:
        ways.client_id = self._provider.client_id
        with suppress(Refusal):
            ways.authorization_endpoint = await self._provider.authorization_endpoint()

    async def sign_in(self, request: pb.SignInOutsideRequest, caller: Caller) -> pb.Session:
        if bool(request.id_token.strip()) == request.HasField("code"):
            raise invalid("id_token", "Give either an ID token or a code.")
        chosen = read_players_name(request.name) if request.name else None
        id_token = request.id_token.strip() or await self._provider.redeem(request.code)
        subject, suggested = await self._provider.identify(id_token, request.nonce)
        key = identity_hash(self._provider.issuer, subject)
        if caller.player_id:
            await self._sessions.find_caller(caller)
        await fill_in_skeletons(self._store)
        async with self._restores.transaction(self._store) as (connection, era):
            # The row is the lock that makes racing first sign-ins take turns.
            [(player_id,)] = await connection.fetch(
                """
                INSERT INTO identities (identity_hash) VALUES (%s) ON CONFLICT (identity_hash)
                DO UPDATE SET subject = identities.subject RETURNING player_id
                """,
                (key,),
            )
            player = await connection.lock_player(player_id) if player_id else None
            if is_new := player is None:
                player = await self._add(connection, caller, chosen, suggested, era.restore_id)
                await _tie(connection, key, subject, player.player_id)
            session = await self._sessions.start(connection, era, player, caller)
        if is_new:
            await self._wallets.open(player.player_id)
        return session

    async def _add(
        self,
        connection: PasswordConnection,
        caller: Caller,
        chosen: Name | None,
        suggested: str,
        restore_id: str,
    ) -> Player:
        guest = await connection.lock_player(caller.player_id) if caller.player_id else None
        if guest is not None and not guest.guest:
            guest = None
        player = guest or Player(new_id(self._entropy), "", None, pb.ROLE_PLAYER, bot=False)
        if chosen:
            await refuse_lookalike(connection, chosen)
        # Some providers put an e-mail address there, which is not for other players to see.
        ideas = (player.name, "" if "@" in suggested else suggested)
        name = chosen or await _first_free(connection, self._names(*ideas))
        player = player._replace(name=name.shown, password_hash=NO_PASSWORD)
        if guest is None:
            await add_player(connection, player, name)
        elif await connection.register_guest(player, name.key, name.skeleton):
            await connection.let_sessions_lapse(player.player_id, LAPSE, restore_id)
        else:
            raise name_taken()
        return player

    def _names(self, *ideas: str) -> Iterator[Name]:
        for idea in ideas:
            with suppress(Refusal):
                yield read_players_name(idea)
        while True:
            yield read_name(f"Player {new_id(self._entropy)[:6].upper()}")


async def _first_free(connection: PasswordConnection, names: Iterator[Name]) -> Name:
    while await connection.lock_skeleton((name := next(names)).skeleton):
        pass
    return name


async def _tie(connection: PasswordConnection, key: bytes, subject: str, player_id: str) -> None:
    """The account takes over any break that an earlier one of this identity had."""
    await connection.fetch(
        """
        WITH tied AS (
            UPDATE identities SET player_id = %(id)s, subject = %(subject)s
            WHERE identity_hash = %(key)s RETURNING break_until
        )
        UPDATE players SET break_until = tied.break_until, break_taken_at = now() FROM tied
        WHERE player_id = %(id)s AND tied.break_until > greatest(now(), players.break_until)
        """,
        {"id": player_id, "subject": subject, "key": key},
    )
