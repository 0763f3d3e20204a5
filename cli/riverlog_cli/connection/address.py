"""Which gateway a command is aimed at."""

import time
from pathlib import Path

from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder

_START_WAIT_S = 60
_POLL_INTERVAL_S = 0.05


def gateway_address(data_dir: Path | None, address: str | None) -> str:
    """`address` if given, or else that of the local stack, waiting for one that is starting."""
    if address is not None:
        host, _, port = address.rpartition(":")
        is_port = port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 65536
        if not (host and is_port) or "/" in host or not host.isprintable() or " " in host:
            raise CannotRun(f"The address {address!r} is not HOST:PORT, such as 127.0.0.1:8401.")
        return address
    folder = DataFolder(data_dir)
    deadline = time.monotonic() + _START_WAIT_S
    while (record := folder.running_stack()) is None or not record.started:
        if time.monotonic() > deadline:
            raise CannotRun(f"The stack in {folder.path} is not ready; see `riverlog status`.")
        time.sleep(_POLL_INTERVAL_S)
    return record.grpc_address
