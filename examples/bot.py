"""A bot that plays five hands and cashes out: python examples/bot.py [HOST:PORT]

The address is the gateway's gRPC port, by default that of `make run`. It needs opponents there.
"""

import asyncio
import sys

from riverlog.client import Client, Refusal
from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK, ACTION_KIND_FOLD


async def main(address: str) -> None:
    async with Client(address, patience_s=10) as client:
        await client.create_guest(bot=True)
        table = await client.quick_seat("binh-dan", buy_in=50_000, stake=500)
        played: set[str] = set()
        async for _ in table:
            hand, cards = table.view.hand, table.own.cards
            if hand.over and cards and hand.hand_id not in played:
                played.add(hand.hand_id)
                print(f"Hand {hand.number}: held {' '.join(cards)}, board {' '.join(hand.board)}")
                if len(played) == 5:
                    await table.leave()
            elif turn := table.turn:
                prices = {action.kind: action.min_amount for action in turn.actions}
                if ACTION_KIND_CHECK in prices:
                    await table.act(ACTION_KIND_CHECK)
                elif prices[ACTION_KIND_CALL] <= 2_000 or cards[0][0] == cards[1][0]:
                    await table.act(ACTION_KIND_CALL)
                else:
                    await table.act(ACTION_KIND_FOLD)
            if table.seat is None:
                break


try:
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:8401"))
except Refusal as refusal:
    sys.exit(refusal.error.message)
