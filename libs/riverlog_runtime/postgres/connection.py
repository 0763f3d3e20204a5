"""A connection that never waits for ever, and takes no commit for safe that a standby may lack."""

import asyncio
import os
import socket
import time
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.rows import TupleRow

PATIENCE_S = 6.0
"""For each answer. It is just over the roles' time-out for a lock, which has a better message."""


class UnreplicatedCommit(psycopg.OperationalError):
    """The wait for a synchronous standby was cancelled. The commit stands, on the primary alone."""


class Connection(psycopg.AsyncConnection[TupleRow]):
    """Its own time-outs are of no use against a server that accepts and answers nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.opened_at = time.monotonic()
        self.patience_s = PATIENCE_S
        self.scanning = False
        """Set for a long read, which is worth cancelling when nobody waits for it."""
        self._was_cut = self._wait_was_cancelled = False
        self.add_notice_handler(self._hear)

    async def wait(self, *arguments: Any, **options: Any) -> Any:
        timer = asyncio.get_running_loop().call_later(self.patience_s, self.cut)
        try:
            return await super().wait(*arguments, **options)
        finally:
            timer.cancel()
            if self._was_cut:  # The answer may have come first, and then it would seem sound.
                self.pgconn.finish()
            if self._wait_was_cancelled:
                self._wait_was_cancelled = False
                raise UnreplicatedCommit("the wait for a synchronous standby was cancelled")

    async def cancel_safe(self, *, timeout: float = 30.0) -> None:
        """A cancel would also end a commit's wait for its standby, and let others see it."""
        if self.scanning:
            await super().cancel_safe(timeout=timeout)
        else:
            self.cut()

    def cut(self) -> None:
        """Whoever waits on the connection fails at once."""
        self._was_cut = True
        with (
            suppress(psycopg.OperationalError, OSError),
            socket.socket(fileno=os.dup(self.pgconn.socket)) as duplicate,
        ):
            duplicate.shutdown(socket.SHUT_RDWR)

    def _hear(self, notice: psycopg.errors.Diagnostic) -> None:
        # Postgres only warns, in the server's language, and with no code of its own.
        if notice.source_function == "SyncRepWaitForLSN":
            self._wait_was_cancelled = True
