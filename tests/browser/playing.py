"""Setting up a game between a browser and the SDK."""

from playwright.async_api import expect

UNHURRIED_MS = 600_000


async def heads_up(player, opponent):
    """Seats both, and plays on until it is the opponent's turn, in the small blind."""
    await player.create_table("Heads-up")
    table = await opponent.watch(player.page.url.rsplit("/", 1)[1])
    await table.take_seat(10_000)
    await table.until(lambda table: table.view.hand.turn.seat)
    if not table.turn:
        await expect(player.actions).to_be_visible()
        await player.page.keyboard.press("f")
        await table.until(lambda table: table.turn)
    return table
