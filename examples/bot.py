"""A bot that plays five hands and cashes out: python examples/bot.py [HOST:PORT]

The address is the gateway's gRPC port, by default that of `make run`. It needs opponents there.
"""

import asyncio
import sys
from collections.abc import Sequence

from riverlog.client import Client, Refusal
from riverlog.v1.errors_pb2 import REASON_NOT_SEATED, REASON_NOT_YOUR_TURN, REASON_STALE_TURN
from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK, ACTION_KIND_FOLD, ActionKind
from riverlog.v1.view_pb2 import Turn

# The table moved on before the command came, and the next update says where to.
OVERTAKEN = (REASON_STALE_TURN, REASON_NOT_YOUR_TURN, REASON_NOT_SEATED)


def choose(turn: Turn, cards: Sequence[str]) -> ActionKind.ValueType:
    prices = {action.kind: action.min_amount for action in turn.actions}
    if ACTION_KIND_CHECK in prices:
        return ACTION_KIND_CHECK
    if prices[ACTION_KIND_CALL] <= 2_000 or cards[0][0] == cards[1][0]:
        return ACTION_KIND_CALL
    return ACTION_KIND_FOLD


async def main(address: str) -> None:
    async with Client(address) as client:
        await asyncio.wait_for(client.create_guest(bot=True), 10)
        table = await client.quick_seat("binh-dan", buy_in=50_000, stake=500)
        played: set[bytes] = set()  # By commitment, as a hand's id can come again after a recovery.
        async for update in table:
            hand, cards = update.table.hand, update.own.cards
            if hand.over and cards and not hand.voided and hand.commitment not in played:
                played.add(hand.commitment)
                print(f"Hand {hand.number}: held {' '.join(cards)}, board {' '.join(hand.board)}")
            if table.seat is None:
                break
            try:
                if len(played) >= 5:
                    await table.leave()
                elif turn := table.turn:
                    await table.act(choose(turn, table.own.cards))
            except Refusal as refusal:
                if refusal.reason not in OVERTAKEN:
                    raise


try:
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:8401"))
except Refusal as refusal:
    sys.exit(refusal.error.message)
except TimeoutError:
    sys.exit("The gateway cannot be reached; is `make run` going?")
