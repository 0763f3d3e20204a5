"""`Batcher`, which has calls that come together share their work."""

import asyncio

import pytest

from riverlog.errors import Refusal
from riverlog_runtime.process.batcher import MAX_BATCH, MAX_WAITING, Batcher
from tests.harness.waiting import eventually


class Doubler:
    """A batch with 0 in it waits for `go`, and one with a negative number fails."""

    def __init__(self):
        self.batches, self.go = [], asyncio.Event()
        self.batcher = Batcher("The doubler", self._double)

    async def _double(self, numbers):
        self.batches.append(numbers)
        if 0 in numbers:
            await self.go.wait()
        if min(numbers) < 0:
            raise ValueError
        return [2 * number for number in numbers]

    def ask(self, *numbers):
        return [asyncio.create_task(self.batcher.submit(number)) for number in numbers]


async def test_callers_share_bounded_batches_and_the_excess_is_refused():
    doubler = Doubler()
    *calls, excess = doubler.ask(*range(1, MAX_WAITING + 2))
    assert await asyncio.gather(*calls) == list(range(2, 2 * MAX_WAITING + 1, 2))
    assert {len(batch) for batch in doubler.batches} == {MAX_BATCH}
    with pytest.raises(Refusal, match="The doubler"):
        await excess


async def test_a_failure_reaches_its_own_batch_only():
    doubler = Doubler()
    failures = await asyncio.gather(*doubler.ask(1, -1), return_exceptions=True)
    assert [type(each) for each in failures] == [ValueError, ValueError]
    assert await doubler.batcher.submit(3) == 6


async def test_a_stuck_batch_is_overtaken_and_a_caller_who_left_is_dropped():
    doubler = Doubler()
    stuck, leaves_late = doubler.ask(0, 1)
    await eventually(lambda: doubler.batches)
    leaves_late.cancel()
    leaves_early, stays = doubler.ask(2, 3)
    asyncio.get_running_loop().call_soon(leaves_early.cancel)
    assert await stays == 6
    assert not stuck.done()
    doubler.go.set()
    assert await stuck == 0
    assert doubler.batches == [[0, 1], [3]]
