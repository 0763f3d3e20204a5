"""The calls for finished hands.

A player sees their own as they saw them, and an auditor sees all. Other staff see any hand as a
spectator did.
"""

import re
from collections.abc import AsyncGenerator, Sequence

from google.protobuf.message import Message

from riverlog.cardroom.hand_replay import FinishedHand, name_players
from riverlog.errors import invalid, unavailable
from riverlog.fairness.proof import build_proof
from riverlog.history.export.money import CURRENCY_PATTERN, Money
from riverlog.history.export.ohh import write_ohh
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog.v1 import account_pb2
from riverlog.v1 import history_pb2 as pb
from riverlog_audit.api.concurrency_limit import ConcurrencyLimit
from riverlog_audit.history.card_access_log import CardAccessLog
from riverlog_audit.history.hand_reader import HandReader, reading
from riverlog_audit.history.replaced_decks import replacements_of
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.index.queries import Key, Selection
from riverlog_audit.index.search import (
    KEY_PATTERN,
    IndexedHand,
    Search,
    hand_not_found,
    select,
)
from riverlog_audit.log.source import LogSource
from riverlog_audit.player_names import PlayerNames
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

_WRITERS = {
    pb.EXPORT_FORMAT_PHH: write_phh,
    pb.EXPORT_FORMAT_POKERSTARS: write_pokerstars,
    pb.EXPORT_FORMAT_OHH: write_ohh,
}


def _viewer(caller: Caller) -> str | None:
    """Staff may once have been players, and even then get only what was shown."""
    if caller.role == account_pb2.ROLE_AUDITOR:
        return None
    return "" if caller.role in STAFF else caller.player_id


class HistoryService:
    def __init__(
        self,
        database: Database,
        log_source: LogSource,
        indexer: Indexer,
        hand_reader: HandReader,
        names: PlayerNames,
        card_access_log: CardAccessLog,
        currency: str,
    ) -> None:
        self._database = database
        self._log_source = log_source
        self._indexer = indexer
        self._search = Search(database)
        self._hand_reader = hand_reader
        self._names = names
        self._card_access_log = card_access_log
        self._currency = currency
        self._exports = ConcurrencyLimit("exports", in_all=8, per_caller=2)

    async def search_hands(
        self, request: pb.SearchHandsRequest, caller: Caller
    ) -> pb.SearchHandsResponse:
        wanted = await select(request.filter, self._names, caller)
        most, after = page_size(request.page_size), None
        if request.page_token:
            ended_ms, first_seq, hand_id = read_page_token(request.page_token, KEY_PATTERN)
            after = Key(int(ended_ms), int(first_seq), hand_id)
        if after is None and wanted.filter.hand_id:
            found = await self._find_one(wanted)
        else:
            if after is None:
                await self._indexer.nearly_caught_up(wanted.table_id)
            found = await self._search.page(wanted, most + 1, after)
        summaries = [hand.summary for hand in found[:most]]
        profiles = await self._profiles(summaries, caller)
        for summary in summaries:
            name_players(summary, profiles)
        token = page_token(*found[most - 1].key) if len(found) > most else ""
        return pb.SearchHandsResponse(hands=summaries, next_page_token=token)

    async def get_hand(self, request: pb.GetHandRequest, caller: Caller) -> pb.GetHandResponse:
        hand = await self._hand(request.hand_id, request, caller)
        profiles = await self._names.of((p.player_id for p in hand.started.players), caller)
        with reading(request.hand_id):
            record = hand.record(profiles)
        return pb.GetHandResponse(hand=record)

    async def get_proof(self, request: pb.GetProofRequest, caller: Caller) -> pb.GetProofResponse:
        hand = await self._hand(request.hand_id, request, caller)
        proof = build_proof(hand.table_id, hand.number, hand.started, hand.secret, hand.seen_cards)
        proof.replacements.extend(await replacements_of(self._search, self._log_source, hand))
        return pb.GetProofResponse(proof=proof)

    async def export_hands(
        self, request: pb.ExportHandsRequest, caller: Caller
    ) -> AsyncGenerator[pb.ExportHandsResponse, None]:
        wanted, write = (
            await select(request.filter, self._names, caller),
            _WRITERS.get(request.format),
        )
        if write is None:
            raise invalid("format", "The format must be PHH, PokerStars or Open Hand History.")
        money = await self._money(request.currency)
        with self._exports.admit(caller):
            await self._record_card_access(caller, request, wanted)
            await self._indexer.caught_up(wanted.table_id)
            written = 0
            async for page in self._search.pages(wanted, newest_first=False):
                hands = await self._hand_reader.read(page, _viewer(caller))
                profiles = await self._profiles([hand.summary for hand in page], caller)
                texts = []
                for index, hand in enumerate(hands, written + 1):
                    with reading(hand.started.hand_id):
                        texts.append(write(hand, profiles, index, money))
                yield pb.ExportHandsResponse(text="".join(texts))
                written += len(hands)

    async def _money(self, currency: str) -> Money:
        if currency and not re.fullmatch(CURRENCY_PATTERN, currency):
            raise invalid("currency", "A currency is a code of three capital letters, such as USD.")
        play = await self._database.fetch(
            "SELECT 1 FROM riverlog_wallet.ledger_mode WHERE play_money"
        )
        return Money(bool(play), currency or self._currency)

    async def _hand(self, hand_id: str, request: Message, caller: Caller) -> FinishedHand:
        if not hand_id:
            raise invalid("hand_id", "The hand's id is missing.")
        wanted = await select(pb.HandFilter(hand_id=hand_id), self._names, caller)
        found = await self._find_one(wanted)
        if not found:
            raise hand_not_found()
        await self._record_card_access(caller, request, wanted)
        return (await self._hand_reader.read(found, _viewer(caller)))[0]

    async def _find_one(self, wanted: Selection) -> list[IndexedHand]:
        """Only an index that has caught up can tell that there is no such hand."""
        if found := await self._search.page(wanted, 1):
            return found
        caught_up = await self._indexer.nearly_caught_up(wanted.table_id)
        found = await self._search.page(wanted, 1)
        if not found and not caught_up:
            raise unavailable("The history of the latest hands")
        return found

    async def _record_card_access(
        self, caller: Caller, request: Message, wanted: Selection
    ) -> None:
        if _viewer(caller) is None:
            await self._card_access_log.record(caller, request, wanted.player_ids or ())

    async def _profiles(
        self, summaries: Sequence[pb.HandSummary], caller: Caller
    ) -> dict[str, account_pb2.Profile]:
        player_ids = (player.profile.player_id for hand in summaries for player in hand.players)
        return await self._names.of(player_ids, caller)
