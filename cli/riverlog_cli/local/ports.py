"""Ports on loopback."""

import random
import socket
import sys
from contextlib import ExitStack

from riverlog_cli.errors import CannotRun

HOST = "127.0.0.1"

# Below the ports that systems give to outgoing connections, one of which could otherwise take a
# process's port in the moment between its death and its restart.
_PICKED_FROM = range(20_000, 32_000)
_picked: set[int] = set()
_reservations: list[socket.socket] = []


def claim_port(port: int) -> int:
    """Check that a port is free, and keep `free_port` from picking it."""
    try:
        _bind(port)
    except OSError as error:
        raise CannotRun(
            f"Cannot listen on port {port}: {str(error.strerror).lower()}. "
            "Choose another --port, or --port 0 for any free one."
        ) from None
    _picked.add(port)
    return port


def free_port() -> int:
    """A port that is free now, and that this process has not picked before."""
    for port in random.SystemRandom().sample(_PICKED_FROM, 200):
        if port in _picked:
            continue
        try:
            _reserve(port)
        except OSError:
            continue
        _picked.add(port)
        return port
    raise CannotRun(f"Found no free port on {HOST}.")


def _reserve(port: int) -> None:
    """Keep another stack from picking the port before its server is up, or while it restarts."""
    with ExitStack() as on_failure:
        reservation = on_failure.enter_context(socket.socket())
        reservation.bind((HOST, port))
        # Only Linux lets a server listen on a port that is bound, if both sides allow reuse.
        if sys.platform == "linux":
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            _reservations.append(reservation)
            on_failure.pop_all()


def _bind(port: int) -> None:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((HOST, port))
        probe.listen()
