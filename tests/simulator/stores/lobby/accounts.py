"""`AccountStore` in memory."""

from contextlib import asynccontextmanager
from itertools import islice

from riverlog_lobby.accounts.store import Ending, KnownRestore, RoomFacts, SessionHolder
from tests.simulator.stores import eras
from tests.simulator.stores.lobby.rows import MemoryStore, PlayerRow, SessionRow, check, statement


class MemoryAccountConnection(MemoryStore):
    def __init__(self, session):
        super().__init__(session)
        self._instance = session.database.instance
        self._in_transaction = False

    @asynccontextmanager
    async def transaction(self):
        async with self._session.transaction():
            eras.require_instance(self._database, self._instance)
            self._in_transaction = True
            try:
                yield
            finally:
                self._in_transaction = False

    async def _run(self, work):
        def on_this_instance():
            eras.require_instance(self._database, self._instance)
            return work()

        return work() if self._in_transaction else await self._session.run(on_this_instance)

    @statement
    def lock_skeleton(self, skeleton):
        return list(self._rows.names_by_skeleton[skeleton])

    @statement
    def add_guests(self, guests):
        added = set()
        for player, name_key, skeleton, session in guests:
            lookalikes = list(self._rows.names_by_skeleton[skeleton])
            if not lookalikes and self._add_player(player, name_key, None):
                self._add_session(session)
                added.add(player.player_id)
        return added

    @statement
    def add_player(self, player, name_key, skeleton):
        return self._add_player(player, name_key, skeleton)

    def _add_player(self, player, name_key, skeleton):
        rows, player_id = self._rows, player.player_id
        if name_key in rows.registered_names:
            return False
        check(player_id not in rows.players, "a player's id is unique")
        rows.players[player_id] = PlayerRow(player)
        rows.without_wallet[player_id] = rows.now()
        if not player.guest:
            rows.registered_names[name_key] = player_id
            if skeleton is None:
                rows.without_skeleton[player_id] = name_key
            else:
                rows.names_by_skeleton.add(skeleton, name_key)
        return True

    @statement
    def room_facts(self):
        return RoomFacts(self._database.table("wallet.mode").get("play_money"), had_players=False)

    @statement
    def note_addresses(self, hashes):
        """Nothing that the simulator runs reads them."""

    @statement
    def is_suspended(self, player_id):
        return player_id in self._rows.players and self._rows.players[player_id].suspended

    @statement
    def add_session(self, session):
        self._add_session(session)

    def _add_session(self, session):
        rows, (session_id, player_id, refresh_hash, *terms, lapses_in) = self._rows, session
        check(player_id in rows.players, "a session has a player")
        check(session_id not in rows.sessions, "a session's id is unique")
        check(refresh_hash not in rows.sessions_by_hash, "a refresh token is unique")
        rows.sessions[session_id] = SessionRow(player_id, refresh_hash, *terms, self._in(lapses_in))
        rows.sessions_by_hash[refresh_hash] = session_id
        rows.sessions_of_player.add(player_id, session_id)

    @statement
    def sessions_of(self, player_id):
        rows = self._rows
        return sorted(
            rows.sessions_of_player[player_id], key=lambda i: -rows.sessions[i].access_expires_ms
        )

    @statement
    def lock_holder(self, refresh_hash):
        session_id = self._rows.sessions_by_hash.get(refresh_hash)
        return _holder(self._rows, session_id) if session_id else None

    @statement
    def renew_session(self, refresh_hash, access_expires_ms, lapses_in):
        session_id = self._rows.sessions_by_hash.get(refresh_hash)
        row = self._rows.sessions.get(session_id)
        if row is None or (row.lapses_at and row.lapses_at <= self._rows.now()):
            return None
        self._rows.sessions[session_id] = row._replace(
            access_expires_ms=max(row.access_expires_ms, access_expires_ms),
            lapses_at=self._in(lapses_in),
        )
        return session_id

    @statement
    def end_sessions(self, session_ids, listed_until_ms):
        rows = self._rows
        for session_id in session_ids:
            if session_id in rows.sessions:
                until_ms = max(rows.delete_session(session_id).access_expires_ms, listed_until_ms)
                number = rows.counters["endings"] = self._last_number() + 1
                rows.endings[number] = Ending(number, session_id, until_ms)

    @statement
    def last_ending(self):
        endings = self._rows.endings
        return endings.get(self._last_number()) or max(endings.values(), default=None)

    @statement
    def has_lost(self, ending):
        listed = self._rows.endings.get(ending.number, ending)
        return self._last_number() < ending.number or listed.session_id != ending.session_id

    @statement
    def endings_after(self, number, expiring_after_ms, most):
        last = self._last_number()
        later = map(self._rows.endings.get, range(1 if number > last else number + 1, last + 1))
        live = (each for each in later if each and each.access_expires_ms > expiring_after_ms)
        return last, list(islice(live, most))

    @statement
    def latest_restore(self):
        return eras.latest_restore(self._database)

    @statement
    def report_loss(self):
        eras.report_loss(self._database)

    @statement
    def find_restore(self, restore_id):
        return self._rows.restores.get(restore_id)

    @statement
    def add_restore(self, restore_id, old_tokens_expire_ms):
        self._rows.restores.setdefault(restore_id, KnownRestore(old_tokens_expire_ms, False))

    @statement
    def lock_sessions_before(self, restore_id, after_id, most):
        return sorted(
            session_id
            for session_id, row in self._rows.sessions.items()
            if session_id > after_id
            and row.restore_id != restore_id
            and not self._rows.players[row.player_id].player.guest
        )[:most]

    @statement
    def note_sessions_ended(self, restore_id):
        if known := self._rows.restores.get(restore_id):
            self._rows.restores[restore_id] = known._replace(sessions_ended=True)

    def _last_number(self):
        return self._rows.counters.get("endings", 0)

    def _in(self, duration):
        return None if duration is None else self._rows.now() + duration


class MemoryAccountStore(MemoryStore):
    @asynccontextmanager
    async def connection(self):
        yield MemoryAccountConnection(self._session)

    @statement
    def find_players(self, player_ids):
        return {i: self._rows.players[i].player for i in player_ids if i in self._rows.players}

    @statement
    def find_holder(self, player_id, session_id):
        if session_id not in self._rows.sessions_of_player[player_id]:
            return None
        return _holder(self._rows, session_id), eras.latest_restore(self._database)

    @statement
    def names_without_skeleton(self, most):
        player_ids = islice(self._rows.without_skeleton, most)
        return {i: self._rows.players[i].player.name for i in player_ids}

    @statement
    def set_skeletons(self, skeletons):
        for player_id, skeleton in skeletons.items():
            if name_key := self._rows.without_skeleton.pop(player_id, None):
                self._rows.names_by_skeleton.add(skeleton, name_key)

    @statement
    def players_without_wallet(self, older_than, most):
        added, before = self._rows.without_wallet, self._rows.now() - older_than
        return sorted((i for i in added if added[i] < before), key=added.get)[:most]

    @statement
    def instance_with_players(self, player_ids):
        return self._database.instance if all(i in self._rows.players for i in player_ids) else None

    @statement
    def note_wallets_open(self, player_ids, instance):
        if instance == self._database.instance:
            for player_id in player_ids:
                self._rows.without_wallet.pop(player_id, None)


def _holder(rows, session_id):
    session = rows.sessions[session_id]
    return SessionHolder(rows.players[session.player_id].player, session.restore_id)
