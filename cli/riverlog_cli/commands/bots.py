"""`riverlog bots`: the process behind `riverlog up --bots N`, and the files of its accounts."""

import asyncio
import contextlib
import json
import logging
import signal
from collections.abc import Coroutine
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from riverlog_cli.connection.address import gateway_address
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder, write_private
from riverlog_cli.terminal.options import Address, DataDir

MAX_BOTS = 200
_ACCOUNTS_FILE = "bots.json"
_FILLERS_FILE = "sit-and-go-bots.json"

log = logging.getLogger(__name__)


def bots(
    count: Annotated[int, typer.Option(metavar="N", help="How many bots at cash tables.")],
    data_dir: DataDir = None,
    address: Address = None,
) -> None:
    """Keep labelled bots playing at public tables, until SIGTERM or Ctrl-C.

    Others fill any public sit-and-go that a person enters.
    """
    import uvloop

    from riverlog.client import Client
    from riverlog.client.bots.regulars import Regulars
    from riverlog.client.bots.sit_and_go_fillers import SitAndGoFillers
    from riverlog_cli.connection.tls import gateway_credentials

    if not 1 <= count <= MAX_BOTS:
        raise CannotRun(f"The number of bots must be 1 to {MAX_BOTS}, not {count}.")
    logging.basicConfig(format="%(asctime)s %(message)s")
    gateway = gateway_address(data_dir, address)
    credentials = gateway_credentials(data_dir, address)
    accounts = AccountsFile(DataFolder(data_dir).path / _ACCOUNTS_FILE)
    filler_accounts = AccountsFile(DataFolder(data_dir).path / _FILLERS_FILE)
    connect = partial(Client, gateway, credentials=credentials)

    async def play() -> None:
        regulars = Regulars(connect, accounts.tokens, accounts.keep)
        fillers = SitAndGoFillers(connect, filler_accounts.tokens, filler_accounts.keep)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(regulars.run(count))
            tasks.create_task(fillers.run())

    uvloop.run(_until_signalled(play()))


class AccountsFile:
    """The bots' refresh tokens by number. Only its owner can read the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.tokens: dict[int, str] = {}
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stored = json.loads(path.read_bytes())
            self.tokens = {int(number): str(token) for number, token in stored.items()}
        except FileNotFoundError:
            pass
        except (ValueError, AttributeError):
            log.warning("%s is damaged, so the bots get new accounts.", path)
        except OSError as fault:
            raise CannotRun(f"{path} cannot be read: {fault.strerror}.") from None

    def keep(self, number: int, token: str) -> None:
        self.tokens[number] = token
        try:
            write_private(self._path, json.dumps(self.tokens))
        except OSError as fault:
            log.warning("%s cannot be written: %s.", self._path, fault.strerror)


async def _until_signalled(work: Coroutine[None, None, None]) -> None:
    playing = asyncio.create_task(work)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, playing.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await playing
