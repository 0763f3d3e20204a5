"""The house's account: an operator funds it, and guarantees are held from it."""

import asyncio

import pytest

from riverlog.v1 import cashier_pb2, wallet_pb2
from riverlog.v1 import errors_pb2 as errors
from tests.wallet.client import OPERATOR, metadata, new_id, outcome, refusal
from tests.wallet.tournaments import FEES, TAKEN, Tournament, numbered

AS_OPERATOR = metadata(OPERATOR, "ROLE_OPERATOR")


@pytest.fixture(autouse=True)
async def empty_house(wallet):
    if left := await wallet.house():
        await wallet.fund_house(-left)


async def test_a_refused_guarantee_stays_refused(wallet):
    first, second = Tournament(wallet), Tournament(wallet)
    never_funded = await first.guarantee(1)
    await wallet.fund_house(99)
    short = await second.guarantee(100)
    assert [(a.held, a.available) for a in (never_funded, short)] == [(False, 0), (False, 99)]
    await wallet.fund_house(1)
    assert [await first.guarantee(1), await second.guarantee(100)] == [never_funded, short]
    assert await wallet.house() == 100


async def test_a_guarantee_is_held_once(wallet):
    await wallet.fund_house(500)
    tournament = Tournament(wallet)
    answers = await asyncio.gather(*(tournament.guarantee(100) for _ in range(4)))
    assert all(answer.held for answer in answers)
    assert (await refusal(tournament.guarantee(101))).reason == errors.REASON_ID_REUSED
    as_entry = wallet.hold(tournament.id, 1, await wallet.player(100), 100)
    assert (await refusal(as_entry)).reason == errors.REASON_ID_REUSED
    assert (await wallet.house(), tournament.accounts()) == (400, {"prize_pool": 100})


async def test_a_players_hold_is_not_taken_for_a_guarantee(wallet):
    tournament = Tournament(wallet)
    await wallet.hold(tournament.id, 1, await wallet.player(100), 100)
    assert (await refusal(tournament.guarantee(100))).reason == errors.REASON_ID_REUSED


async def test_a_malformed_guarantee_or_another_instance_leaves_no_answer(wallet):
    await wallet.fund_house(100)
    tournament = Tournament(wallet)
    assert (await refusal(tournament.guarantee(0))).reason == errors.REASON_AMOUNT_TOO_SMALL
    assert (await refusal(tournament.guarantee(1, instance=1))).reason == errors.REASON_UNAVAILABLE
    assert (await tournament.guarantee(100)).held


async def test_racing_guarantees_and_payments_do_not_overdraw_the_house(wallet):
    await wallet.fund_house(300)
    guarantees = [Tournament(wallet).guarantee(100) for _ in range(4)]
    payments = [outcome(wallet.fund_house(-100)) for _ in range(4)]
    answers = await asyncio.gather(*guarantees, *payments)
    held = sum(answer.held for answer in answers[:4])
    refused = [answer.reason for answer in answers[4:] if isinstance(answer, errors.Error)]
    assert refused == [errors.REASON_NOT_ENOUGH_WIN] * (1 + held)
    assert await wallet.house() == 0


async def test_the_house_is_funded_once_for_a_reference(wallet):
    reference = new_id()
    answers = await asyncio.gather(*(wallet.fund_house(70, reference) for _ in range(4)))
    assert {(a.transaction_id, a.available) for a in answers} == {(answers[0].transaction_id, 70)}
    player = await wallet.player()
    for other in (
        lambda: wallet.fund_house(-70, reference),
        lambda: wallet.fund_house(70, reference, why="Another reason"),
        lambda: wallet.deposit(player, 70, reference),
    ):
        assert (await refusal(other())).reason == errors.REASON_ID_REUSED


async def test_a_refusal_leaves_the_reference_unused(wallet):
    reference = new_id()
    await wallet.fund_house(70)
    error = await refusal(wallet.fund_house(-71, reference))
    assert (error.reason, error.limit) == (errors.REASON_NOT_ENOUGH_WIN, 70)
    assert (await wallet.fund_house(-70, reference)).available == 0


async def test_fees_are_collected_as_rake_and_never_taken_for_the_houses_payment(wallet):
    def collect(reference):
        request = cashier_pb2.CollectRakeRequest(reference=reference, amount=10, why="The same")
        return wallet.cashier.CollectRake(request, metadata=AS_OPERATOR)

    tournament, collected, paid_out = Tournament(wallet), new_id(), new_id()
    entry = await tournament.enter(await wallet.player(20), 20)
    await tournament.apply(numbered((TAKEN, 20, entry), (FEES, 20)))
    await wallet.fund_house(20)
    assert (await collect(collected)).uncollected == 10
    await wallet.fund_house(-10, paid_out, "The same")
    assert (await refusal(collect(paid_out))).reason == errors.REASON_ID_REUSED
    error = await refusal(wallet.fund_house(-10, collected, "The same"))
    assert error.reason == errors.REASON_ID_REUSED


@pytest.mark.parametrize(
    ("fields", "reason", "field"),
    [
        ({"amount": 0}, errors.REASON_AMOUNT_TOO_SMALL, "amount"),
        ({"amount": 10**15 + 1}, errors.REASON_AMOUNT_TOO_LARGE, "amount"),
        ({"amount": -(2**63)}, errors.REASON_AMOUNT_TOO_LARGE, "amount"),
        ({"amount": 1, "reference": ""}, errors.REASON_INVALID_FIELD, "reference"),
        ({"amount": 1, "why": ""}, errors.REASON_INVALID_FIELD, "why"),
        ({"amount": 1, "by": metadata(OPERATOR, "ROLE_CASHIER")}, errors.REASON_FORBIDDEN, ""),
    ],
)
async def test_a_bad_payment_is_refused_with_its_cause(wallet, fields, reason, field):
    error = await refusal(wallet.fund_house(**fields))
    assert (error.reason, error.field) == (reason, field)


async def test_the_list_of_payments_shows_which_way_the_houses_win_went(wallet):
    await wallet.fund_house(70)
    await wallet.fund_house(-30)
    await wallet.withdraw(player := await wallet.player(5), 5)
    request = cashier_pb2.ListPaymentsRequest(newest_first=True, page_size=4)
    page = await wallet.cashier.ListPayments(request, metadata=AS_OPERATOR)
    assert [(each.kind, each.player_id, each.amount) for each in page.payments] == [
        (wallet_pb2.TRANSACTION_KIND_WITHDRAWAL, player, 5),
        (wallet_pb2.TRANSACTION_KIND_DEPOSIT, player, 5),
        (wallet_pb2.TRANSACTION_KIND_HOUSE_FUNDING, "", -30),
        (wallet_pb2.TRANSACTION_KIND_HOUSE_FUNDING, "", 70),
    ]
