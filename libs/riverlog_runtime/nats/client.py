"""nats-py's client, with subscriptions that are only a name and a function.

The library gives each of its own a task and a queue, about 6 kB, and a gateway has one for every
player and two for every table. These are called as their messages are read. So nothing queues here:
if the process falls behind, NATS drops its connection, which the bus reports as a gap.
"""

from collections.abc import Callable
from contextlib import suppress

import structlog
from nats.aio.client import Client
from nats.protocol.command import sub_cmd, unsub_cmd

log = structlog.get_logger()

Receive = Callable[[bytes], None]


class DirectClient(Client):
    """Its subscriptions are not renewed after a reconnect: `listen` to each again."""

    def __init__(self) -> None:
        super().__init__()
        self._sids: dict[str, int] = {}
        self._receivers: dict[int, Receive] = {}

    def listen(self, subject: str, receive: Receive) -> None:
        """It is in force after the next `flush`. NATS ignores a subscription that it has."""
        if subject not in self._sids:
            self._sid += 1
            self._sids[subject] = self._sid
        sid = self._sids[subject]
        self._receivers[sid] = receive
        self._write(sub_cmd(subject, "", sid))

    def stop_listening(self, subject: str) -> None:
        if (sid := self._sids.pop(subject, None)) is not None:
            del self._receivers[sid]
            self._write(unsub_cmd(sid, 0))

    def _write(self, command: bytes) -> None:
        """Past the client's buffer, as the ping of a `flush` goes, which so cannot overtake it."""
        if self.is_connected and self._transport is not None:
            with suppress(OSError, RuntimeError):  # A closed socket, which the reader will find.
                self._transport.write(command)

    async def _process_msg(
        self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes
    ) -> None:
        receive = self._receivers.get(sid)
        if receive is None:
            await super()._process_msg(sid, subject, reply, data, headers)
            return
        try:
            receive(data)
        except Exception:
            log.exception("a message could not be handled", subject=subject.decode())
