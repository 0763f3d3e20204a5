"""Setting up a game between a browser and the SDK."""

from playwright.async_api import expect

from riverlog.v1.table_pb2 import PlayRequest, PlayResponse

UNHURRIED_MS = 600_000


async def heads_up(player, opponent):
    """Seats both, and plays on until it is the opponent's turn, in the small blind."""
    await player.create_table("Heads-up")
    table = await opponent.watch(player.page.url.rsplit("/", 1)[1])
    await table.take_seat(10_000)
    await table.until(lambda table: table.view.hand.turn.seat)
    if not table.turn:
        await expect(player.actions.get_by_role("button", name="Fold")).to_be_enabled()
        await player.page.keyboard.press("f")
        await table.until(lambda table: table.turn)
    return table


class Wire:
    """Stands between a page and its WebSocket, to read it, and to lose requests or answers."""

    def __init__(self):
        self.sent, self.lost, self.losing = [], [], False
        self.swallowing = False

    def __call__(self, page_side):
        server = page_side.connect_to_server()

        def up(data):
            self.sent.append(PlayRequest.FromString(data))
            if not self.swallowing:
                server.send(data)

        def down(data):
            if self.losing:
                self.lost.extend(PlayResponse.FromString(data).results)
            else:
                page_side.send(data)

        page_side.on_message(up)
        server.on_message(down)

    def commands(self, kind):
        return [request.command for request in self.sent if request.command.HasField(kind)]
