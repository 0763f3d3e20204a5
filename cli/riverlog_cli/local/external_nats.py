"""A first try of the user's own NATS. The services would wait for a wrong one in silence."""

import asyncio
import ssl
from contextlib import suppress

import nats.errors
from nats.aio.client import Client

from riverlog_cli.errors import CannotRun

_TIMEOUT_S = 10


def check_nats(urls: str, ca_file: str | None) -> None:
    asyncio.run(_check(urls, ca_file))


async def _check(urls: str, ca_file: str | None) -> None:
    client = Client()
    causes: list[Exception] = []

    async def remember(error: Exception) -> None:
        causes.append(error)

    try:
        async with asyncio.timeout(_TIMEOUT_S):
            await client.connect(
                urls.split(","),
                tls=ssl.create_default_context(cafile=ca_file) if ca_file else None,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                error_cb=remember,
            )
    except (nats.errors.Error, OSError, ValueError) as error:
        cause = str((causes or [error])[-1]) or "it does not answer"
        # The server hangs up on a wrong token, at times before its reason can be read.
        message = f"Cannot connect to RIVERLOG_NATS_URL ({cause}): check its address and token."
        raise CannotRun(message) from None
    try:
        await client.jetstream(timeout=_TIMEOUT_S).account_info()
    except nats.errors.Error:
        raise CannotRun("The server at RIVERLOG_NATS_URL needs JetStream turned on.") from None
    finally:
        with suppress(nats.errors.Error, OSError):
            await client.close()
