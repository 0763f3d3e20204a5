"""A tournament's records are applied once and in order, and a bad one stops only them."""

import asyncio

import pytest

from riverlog.v1 import errors_pb2
from riverlog.v1.wallet_pb2 import TransactionKind
from tests.wallet.client import new_id, refusal, running_wallet
from tests.wallet.tournaments import (
    FEE_REFUNDED,
    FEES,
    GUARANTEE_RETURNED,
    PRIZE,
    REFUNDED,
    TAKEN,
    Tournament,
    numbered,
)


async def entered(wallet, count):
    """A tournament, its players, who had 1,000 each, and their entries of 110."""
    tournament = Tournament(wallet)
    players = [await wallet.player(1_000) for _ in range(count)]
    return tournament, players, [await tournament.enter(player, 110) for player in players]


async def test_a_finished_tournament_leaves_only_its_fees(wallet):
    await wallet.fund_house(500)
    house = await wallet.house()
    tournament, players, (ann, bo, cy) = await entered(wallet, 3)
    assert (await tournament.guarantee(300)).held
    start = numbered((REFUNDED, 110, cy), (TAKEN, 110, ann), (TAKEN, 110, bo))
    assert await tournament.apply(start) == (3, "")
    assert tournament.accounts() == {"prize_pool": 520}

    end = numbered((GUARANTEE_RETURNED, 200), (PRIZE, 300, bo), (FEES, 20), first=4)
    assert await tournament.apply(end) == (6, "")
    assert [await wallet.has(each) for each in players] == [(890, 0), (1_190, 0), (1_000, 0)]
    assert tournament.accounts() == {"rake": 20}
    assert await wallet.house() == house - 100


async def test_the_statement_shows_the_entry_the_prize_and_the_fee(wallet):
    tournament, [player], [entry] = await entered(wallet, 1)
    await tournament.apply(
        numbered((TAKEN, 110, entry), (PRIZE, 100, entry), (FEE_REFUNDED, 10, entry))
    )
    lines = (await wallet.statement(player))[:-1]
    assert [
        (TransactionKind.Name(n.kind), n.available_change, n.at_tables_change) for n in lines
    ] == [
        ("TRANSACTION_KIND_FEE_REFUND", 10, 0),
        ("TRANSACTION_KIND_PRIZE", 100, 0),
        ("TRANSACTION_KIND_ENTRY_TAKEN", 0, -110),
        ("TRANSACTION_KIND_BUY_IN", -110, 110),
    ]
    assert {(n.table_id, n.reference) for n in lines} == {(tournament.id, entry["entry_id"])}


async def test_doubled_calls_pay_a_prize_once(wallet):
    tournament, players, (ann, bo) = await entered(wallet, 2)
    records = numbered((TAKEN, 110, ann), (TAKEN, 110, bo), (PRIZE, 70, bo))
    calls = [tournament.apply(records) for _ in range(6)]
    assert await asyncio.gather(*calls) == [(3, "")] * 6
    assert await tournament.apply([]) == (3, "")
    assert await wallet.has(players[1]) == (960, 0)
    assert tournament.accounts() == {"prize_pool": 150}


async def test_a_restarted_wallet_does_not_pay_a_prize_again(wallet, backends, tmp_path):
    tournament, players, (ann, bo) = await entered(wallet, 2)
    records = numbered((TAKEN, 110, ann), (TAKEN, 110, bo), (PRIZE, 70, bo), (PRIZE, 130, ann))
    assert await tournament.apply(records[:3]) == (3, "")
    async with running_wallet(backends, tmp_path) as tournament.wallet:
        assert await tournament.apply(records) == (4, "")
    assert [await wallet.has(each) for each in players] == [(1_020, 0), (960, 0)]


# Ann's entry is taken and has had a prize of 10. Bo's is refunded, and Cy's is still held.
BAD_RECORDS = {
    "a second prize": (lambda ann, bo, cy: (PRIZE, 1, ann), "already had its prize"),
    "a prize for a withdrawn entry": (lambda ann, bo, cy: (PRIZE, 1, bo), "was refunded"),
    "a fee for a withdrawn entry": (lambda ann, bo, cy: (FEE_REFUNDED, 1, bo), "was refunded"),
    "a prize for an entry not taken": (lambda ann, bo, cy: (PRIZE, 1, cy), "not been taken"),
    "a withdrawn entry taken": (lambda ann, bo, cy: (TAKEN, 110, bo), "0 WIN in escrow"),
    "a taken entry refunded": (lambda ann, bo, cy: (REFUNDED, 110, ann), "0 WIN in escrow"),
    "a part of an entry": (lambda ann, bo, cy: (TAKEN, 100, cy), "110 WIN in escrow, not 100"),
    "another's entry": (
        lambda ann, bo, cy: (FEE_REFUNDED, 1, ann | {"player_id": cy["player_id"]}),
        "belongs to another player",
    ),
    "an unknown entry": (
        lambda ann, bo, cy: (PRIZE, 1, ann | {"entry_id": ann["entry_id"] + "0"}),
        "is unknown",
    ),
    "an entry elsewhere": (
        lambda ann, bo, cy: (PRIZE, 1, ann | {"entry_id": f"{new_id()}-2"}),
        "not one of this tournament's",
    ),
    "no entry's id": (
        lambda ann, bo, cy: (PRIZE, 1, ann | {"entry_id": "\0"}),
        "not one of this tournament's",
    ),
    "more than the pool": (lambda ann, bo, cy: (FEES, 101), "overdraw the prize pool by 1 WIN"),
    "no guarantee": (lambda ann, bo, cy: (GUARANTEE_RETURNED, 1), "a guarantee of 0"),
    "a negative amount": (lambda ann, bo, cy: (FEE_REFUNDED, -1, ann), "at least 1 WIN"),
    "an unknown kind": (lambda ann, bo, cy: (99, 1, ann), "no known kind"),
}


@pytest.mark.parametrize("case", BAD_RECORDS)
async def test_a_bad_record_parks_the_tournament_until_a_good_one_comes(wallet, case):
    bad, cause = BAD_RECORDS[case]
    tournament, players, (ann, bo, cy) = await entered(wallet, 3)
    good = [(TAKEN, 110, ann), (REFUNDED, 110, bo), (PRIZE, 10, ann)]
    records = numbered(*good, bad(ann, bo, cy), (TAKEN, 110, cy))

    number, fault = await tournament.apply(records)
    assert number == 3
    assert fault.startswith("Record 4 cannot be applied")
    assert cause in fault
    # Now the earlier records are known from the ledger, and not from the same call.
    assert await tournament.apply(records[3:]) == await tournament.apply([]) == (3, fault)
    assert [await wallet.has(each) for each in players] == [(900, 0), (1_000, 0), (890, 110)]
    assert "a tournament is parked" in wallet.log()

    assert await tournament.apply(numbered((TAKEN, 110, cy), first=4)) == (4, "")


async def test_a_gap_in_the_numbers_is_a_fault(wallet):
    tournament, _, [entry] = await entered(wallet, 1)
    number, fault = await tournament.apply(numbered((TAKEN, 110, entry), first=2))
    assert number == 0
    assert "there is a gap" in fault


async def test_what_the_database_refuses_parks_the_tournament(wallet):
    tournament, [player], [entry] = await entered(wallet, 1)
    await tournament.apply(numbered((TAKEN, 110, entry)))
    wallet.sql(
        "UPDATE riverlog_wallet.cursors SET ledger_number = 0 WHERE table_id = %s", [tournament.id]
    )
    number, fault = await tournament.apply(numbered((PRIZE, 110, entry)))
    assert number == 0
    assert "The database refused a record" in fault
    assert await wallet.has(player) == (890, 0)


async def test_the_house_gets_back_no_more_than_it_gave(wallet):
    await wallet.fund_house(50)
    tournament, _, [entry] = await entered(wallet, 1)
    await tournament.guarantee(50)
    await tournament.apply(numbered((TAKEN, 110, entry)))
    _, fault = await tournament.apply(numbered((GUARANTEE_RETURNED, 51), first=2))
    assert "51 WIN of a guarantee of 50" in fault
    twice = numbered((GUARANTEE_RETURNED, 50), (GUARANTEE_RETURNED, 50), first=2)
    _, fault = await tournament.apply(twice)
    assert "already had its guarantee return" in fault
    assert tournament.accounts() == {"prize_pool": 110}


@pytest.mark.parametrize("standing", ["suspended", "deleted"])
async def test_a_prize_arrives_whatever_became_of_the_account(wallet, standing):
    tournament, [player], [entry] = await entered(wallet, 1)
    wallet.make(player, standing)
    assert await tournament.apply(numbered((TAKEN, 110, entry), (PRIZE, 110, entry))) == (2, "")
    assert await wallet.has(player) == (1_000, 0)


async def test_a_malformed_call_or_another_instance_moves_nothing(wallet):
    tournament, _, [entry] = await entered(wallet, 1)
    records = numbered((TAKEN, 110, entry))
    error = await refusal(tournament.apply(records * 1_001))
    assert (error.field, error.limit) == ("records", 1_000)
    error = await refusal(tournament.apply(records, instance=1))
    assert error.reason == errors_pb2.REASON_UNAVAILABLE
    assert tournament.accounts() == {"escrow": 110}
    tournament.id = "x"
    assert (await refusal(tournament.apply(records))).field == "tournament_id"
