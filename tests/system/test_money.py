import asyncio

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from tests.harness.players import WELCOME_GRANT
from tests.harness.stored_events import events_of, rebuild


async def test_one_wallet_racing_to_twenty_tables_never_overdraws(stack, join):
    hosts = [await join(stack) for _ in range(20)]
    tables = await asyncio.gather(*(host.create_table(stake=1_000) for host in hosts))
    await asyncio.gather(*(h.send(t, sit_out={}) for h, t in zip(hosts, tables, strict=True)))
    racer, buy_in = await join(stack), 150_000

    # Each command is sent twice at once, as a nervous client would.
    attempts = [racer.send(t, "sit", take_seat={"buy_in": buy_in}) for t in [*tables, *tables]]
    answers = await asyncio.gather(*attempts, return_exceptions=True)

    refusals = [answer for answer in answers if isinstance(answer, Refusal)]
    assert {refusal.reason for refusal in refusals} == {errors_pb2.REASON_NOT_ENOUGH_WIN}
    assert {refusal.error.limit for refusal in refusals} == {100_000}
    assert len(refusals) == 2 * 14
    balance = await racer.balance()
    assert (balance.available, balance.at_tables) == (100_000, 6 * buy_in)
    states = [rebuild(events_of(stack, table_id)) for table_id in tables]
    seated = [state for state in states if state.seat_of(racer.id)]
    assert [state.seat_of(racer.id).stack for state in seated] == [buy_in] * 6
    assert not any(state.holds for state in states)
    for state in seated:
        await racer.send(state.table_id, leave={})
    assert await racer.paid_out() == WELCOME_GRANT
