"""The hand index on made-up hands, against plain Python over their summaries."""

from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import product
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from riverlog.cardroom.hand_replay import summary_of
from riverlog.ids import encode_id
from riverlog.v1.events_pb2 import Event
from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.index import packing
from riverlog_audit.index.entries import entry_of, insert_entries
from riverlog_audit.index.queries import PAGE_SETTINGS, Key, Selection, page_of_hands
from riverlog_audit.index.search import Search
from riverlog_audit.reports import shuffle_bias
from riverlog_audit.reports.chip_flows import HANDS_SHOWN, rank_flows
from riverlog_runtime.postgres.database import Database

HOUR_MS = packing.HOUR_MS
NOON_MS = 490_000 * HOUR_MS
MOST = (1 << 63) - 1
TABLES = ["2" * 16, "7" * 16, "a" * 16, "z" * 16]
# Packed side by side, the first two hold the bytes of the third, who must not get their hands.
PLAYERS = ["b" * 8 + "c" * 8, "d" * 8 + "e" * 8, "c" * 8 + "d" * 8, "2" * 16, "6" * 16, "z" * 16]
PLAYERS += [letter * 16 for letter in "klmn"]


def hand(table_id, number, ended_ms, nets):
    """The first and last events of a hand. `nets` is by player."""
    hand_id, seated = f"{table_id}-{number}", list(enumerate(nets, 1))
    started = {
        "hand_id": hand_id,
        "settings": {"stake": 500, "room_id": "binh-dan"},
        "players": [{"seat": seat, "player_id": player_id} for seat, player_id in seated],
    }
    settled = {
        "hand_id": hand_id,
        "nets": [{"seat": seat, "net": nets[player_id]} for seat, player_id in seated],
        "pots": [{"amount": max(nets.values())}],
    }
    common = {"table_id": table_id, "hand": number}
    return (
        Event(**common, seq=number * 50, hand_started=started),
        Event(**common, seq=number * 50 + 40, time_ms=ended_ms, hand_settled=settled),
    )


def made_up_hands():
    """Times tie, fall on the edges of minutes and hours, and go back as a new owner's clock can."""
    chance = Random(1)
    for table_id, number in product(TABLES, range(1, 61)):
        hour = chance.choice([0, 0, 1, 2, 30, 9_000])
        ended_ms = NOON_MS + hour * HOUR_MS + chance.choice([-1, 0, 0, 1, 59_999, 60_000, 900_000])
        seated = chance.sample(PLAYERS, chance.choice([2, 2, 3, 6, 9]))
        unit = chance.choice([1, 1, 128, 32_768, 1 << 50])
        nets = [chance.randint(-2, 2) * unit for _ in seated[1:]]
        yield hand(table_id, number, ended_ms, dict(zip(seated, [-sum(nets), *nets], strict=True)))
    yield hand(TABLES[0], 61, NOON_MS, {PLAYERS[0]: 5, PLAYERS[1]: -5})


HANDS = list(made_up_hands())
SELECTIONS = [
    Selection(HandFilter(**where, **when, **pot), player_ids)
    for where, when, pot, player_ids in product(
        [{}, {"table_id": TABLES[0]}],
        [{}, {"from_ms": NOON_MS + 1, "to_ms": NOON_MS + 30 * HOUR_MS + 60_000}],
        [{}, {"min_pot": 2, "max_pot": 128}],
        [None, PLAYERS[2:3], [*PLAYERS[:2], "no id"]],
    )
] + [
    Selection(HandFilter(**wanted), player_ids)
    for wanted, player_ids in product(
        [
            {"hand_id": f"{TABLES[0]}-61"},
            {"hand_id": f"{TABLES[0]}-061"},
            {"hand_id": f"{TABLES[0]}-61", "table_id": TABLES[1]},
            {"from_ms": MOST},
            {"to_ms": MOST, "max_pot": 1},
            {"to_ms": NOON_MS},
        ],
        [None, [], PLAYERS[:1], PLAYERS[2:3]],
    )
]


def picked(wanted):
    """The keys and summaries of the hands that it lets through, oldest first."""
    asked, found = wanted.filter, []
    for start, end in HANDS:
        summary = summary_of(start, end.hand_settled, end.time_ms)
        dealt = {player.profile.player_id for player in summary.players}
        if (
            asked.table_id in ("", summary.table_id)
            and asked.hand_id in ("", summary.hand_id)
            and asked.from_ms <= summary.ended_ms < (asked.to_ms or MOST)
            and asked.min_pot <= summary.pot <= (asked.max_pot or MOST)
            and (wanted.player_ids is None or dealt & set(wanted.player_ids))
        ):
            found.append((Key(end.time_ms, start.seq, summary.hand_id), summary))
    return sorted(found, key=lambda each: each[0])


async def write(database, hands):
    async with database.transaction() as connection:
        entries = [entry_of(start.table_id, start, end, []) for start, end in hands]
        await insert_entries(connection, entries)


@pytest.fixture
async def database(backends):
    backends.sql("TRUNCATE riverlog_audit.hands, riverlog_audit.player_hours")
    async with AsyncExitStack() as resources:
        host = SimpleNamespace(name="audit", resources=resources, spawn=id, ready_when=id)
        yield Database(SecretStr(backends.role_dsn("audit")), host)


@pytest.mark.parametrize("newest_first", [True, False])
async def test_pages_give_each_wanted_hand_once_and_in_order(database, newest_first):
    for batch in (HANDS[100:], [], HANDS[:150] + HANDS[:5]):
        await write(database, batch)
    for wanted in SELECTIONS:
        found, after = [], None
        while page := await Search(database).page(wanted, 11, after, newest_first=newest_first):
            assert len(found) % 11 == 0, "only the last page is short"
            found += [(each.key, each.summary) for each in page]
            assert all(each.last_seq == each.key.first_seq + 40 for each in page)
            after = page[-1].key
        assert found == picked(wanted)[:: -1 if newest_first else 1], wanted


def flows_of(wanted):
    moves = defaultdict(list)
    for _, summary in picked(wanted):
        nets = {player.profile.player_id: player.net for player in summary.players}
        lost = -sum(net for net in nets.values() if net < 0)
        for giver, taker in product(nets, nets):
            if nets[giver] < 0 < nets[taker] and (amount := -nets[giver] * nets[taker] // lost):
                moves[giver, taker].append((summary.hand_id, amount))
                moves[taker, giver].append((summary.hand_id, -amount))
    flows = []
    for pair, hands in moves.items():
        gave, returned = (sum(max(way * amount, 0) for _, amount in hands) for way in (1, -1))
        if gave > returned and (wanted.player_ids is None or set(pair) & set(wanted.player_ids)):
            one_way = (gave - returned) ** 2 // (gave + returned)
            largest = sorted(hands, key=lambda move: (-abs(move[1]), move[0]))[:HANDS_SHOWN]
            flows.append((-one_way, *pair, gave, returned, len(hands), largest))
    return sorted(flows)


async def test_flows_divide_each_loss_among_the_winners(database):
    await write(database, HANDS)
    for wanted in SELECTIONS:
        found = [
            (
                *(-flow.one_way, flow.giver.player_id, flow.taker.player_id),
                *(flow.given, flow.returned, flow.hands),
                [(each.hand_id, each.amount) for each in flow.largest],
            )
            for flow in await rank_flows(database, wanted, 30)
        ]
        assert found == flows_of(wanted)[:30], wanted


@pytest.mark.parametrize("most", [200, 1_000])
async def test_the_shuffle_report_reads_each_of_the_newest_hands_once(database, monkeypatch, most):
    monkeypatch.setattr(shuffle_bias, "MAX_SHUFFLE_HANDS", most)
    monkeypatch.setattr(shuffle_bias, "_HANDS_PER_SORT", 150)
    await write(database, HANDS)
    wanted, keys = Selection(HandFilter(), None), []

    async def read(hands, _viewer):
        keys.extend(each.key for each in hands)
        return []

    await shuffle_bias.measure_bias(database, SimpleNamespace(read=read), wanted)
    assert sorted(keys) == [key for key, _ in picked(wanted)][-most:]


async def test_the_hand_before_is_the_last_that_finished(database):
    await write(database, [HANDS[1], HANDS[4], HANDS[62]])
    starts = [await Search(database).start_of_hand_before(TABLES[0], n) for n in (2, 3, 5, 6)]
    assert starts == [0, 100, 100, 250]


def hands_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)
    own *= plan["Actual Loops"] * (plan.get("Relation Name") == "hands")
    return own + sum(map(hands_read, plan.get("Plans", ())))


@pytest.mark.parametrize("analysed", [False, True])
async def test_a_page_reads_few_hands_wherever_it_is_in_a_long_history(
    database, backends, analysed
):
    """One table plays 2,000 hands and closes, and then another does. One player sits at both."""
    regular, old, new = PLAYERS[:3]
    for place, other in enumerate((old, new)):
        times = {n: NOON_MS + (place * 2_000 + n) * 60_000 for n in range(1, 2_001)}
        nets = {regular: 5, other: -5}
        await write(database, [hand(TABLES[place], n, ms, nets) for n, ms in times.items()])
    if analysed:
        backends.sql("ANALYZE riverlog_audit.hands, riverlog_audit.player_hours")
    middle = Key(NOON_MS + 1_000 * 60_000, 50_000, f"{TABLES[0]}-1000")
    for table_id, player_ids, after, newest_first in product(
        ["", TABLES[0]], [None, [regular], [old], [regular, old]], [None, middle], [True, False]
    ):
        wanted = Selection(HandFilter(table_id=table_id), player_ids)
        query, values = page_of_hands(wanted, 20, after, newest_first)
        async with database.transaction() as connection:
            await connection.execute(PAGE_SETTINGS, prepare=False)
            cursor = await connection.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}", values)
            [([explained],)] = await cursor.fetchall()
        assert explained["Plan"]["Actual Rows"] == 20
        assert hands_read(explained["Plan"]) < 200, (wanted, after, newest_first)


def _set(message, **fields):
    for field, value in fields.items():
        setattr(message, field, value)


@pytest.mark.parametrize(
    "damage",
    [
        lambda start, end: start.ClearField("hand_started"),
        lambda start, end: start.hand_started.ClearField("players"),
        lambda start, end: _set(start.hand_started, hand_id=f"{TABLES[1]}-1"),
        lambda start, end: _set(start, hand=2),
        lambda start, end: _set(start.hand_started.players[0], player_id="p1"),
        lambda start, end: _set(start.hand_started.players[0], seat=256),
        lambda start, end: start.hand_started.players.extend(list(start.hand_started.players) * 4),
        lambda start, end: _set(start.hand_started.settings, room_id="\0"),
        lambda start, end: _set(end, time_ms=-1),
        lambda start, end: _set(end, time_ms=MOST),
        lambda start, end: _set(end, seq=1),
        lambda start, end: _set(end, seq=MOST),
        lambda start, end: (_set(start, seq=MOST + 1), _set(end, seq=MOST + 2)),
        lambda start, end: end.hand_settled.pots.add(amount=MOST),
    ],
)
def test_a_malformed_hand_is_refused_before_postgres_sees_it(damage):
    start, end = hand(TABLES[0], 1, NOON_MS, {PLAYERS[0]: 5, PLAYERS[1]: -5})
    damage(start, end)
    with pytest.raises(ValueError, match=r"malformed|no hand can have|range"):
        entry_of(TABLES[0], start, end, [])


@given(st.lists(st.binary(min_size=10, max_size=10).map(encode_id), min_size=1, max_size=9))
def test_packed_ids_come_back_and_keep_their_order(ids):
    assert packing.unpack_ids(packing.pack_ids(ids)) == ids
    assert sorted(ids, key=packing.pack_id) == sorted(ids)


@given(st.lists(st.tuples(st.integers(0, 255), st.integers(~MOST, MOST)), min_size=1, max_size=9))
def test_packed_results_come_back(results):
    packed = packing.pack_results(*zip(*results, strict=True))
    assert packing.unpack_results(packed, len(results)) == results
