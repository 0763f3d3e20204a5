"""The named guest accounts of the bots that people meet. They outlive the process."""

from collections.abc import Callable, Mapping

from riverlog.client import Client, Refusal
from riverlog.v1 import errors_pb2 as reasons


class Accounts:
    """`tokens` holds refresh tokens by bot number, and `keep` is told of each new one."""

    def __init__(
        self, names: tuple[str, ...], tokens: Mapping[int, str], keep: Callable[[int, str], None]
    ) -> None:
        self._names = names
        self._tokens = dict(tokens)
        self._keep = keep

    @property
    def numbers(self) -> list[int]:
        return list(self._tokens)

    async def resume(self, number: int, client: Client) -> bool:
        """Sign the client in, if the bot has an account."""
        if number not in self._tokens:
            return False
        try:
            await client.resume(self._tokens[number])
        except Refusal as refusal:
            if refusal.error.code not in ("UNAUTHENTICATED", "INVALID_ARGUMENT"):
                raise
            return False
        return True

    async def sign_up(self, number: int, client: Client) -> None:
        name = self._names[number % len(self._names)]
        try:
            await client.create_guest(name, bot=True)
        except Refusal as refusal:
            if refusal.reason != reasons.REASON_NAME_TAKEN:
                raise
            suffix = client._world.dice.randrange(2, 10_000)
            await client.create_guest(f"{name} {suffix}", bot=True)
        self._tokens[number] = client.refresh_token
        self._keep(number, client.refresh_token)

    def forget(self, number: int) -> None:
        del self._tokens[number]
