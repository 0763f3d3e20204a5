"""A TCP proxy on loopback: it spreads connections over replicas, and fails as a network does.

A trap catches one connection at a chosen request. It keeps back either that request or whatever
answers it, and so stops a process just before or just after a commit, with no hook in its code.
"""

import asyncio
import itertools
import struct

from riverlog_cli.local.ports import HOST, free_port


def pg_text(text):
    """A text parameter as it travels to Postgres, which the same word in a query is not."""
    return struct.pack("!i", len(text)) + text.encode()


class Trap:
    """Springs on the first connection whose requests hold all the markers, in this order.

    A marker is some bytes, or a function that says whether a request holds what it looks for.
    """

    def __init__(self, markers, keeps):
        self.markers = [m if callable(m) else lambda data, m=m: m in data for m in markers]
        self.keeps = keeps
        self.sprung = asyncio.Event()
        """Set once a request, or the first bytes after it from the server, have been kept back."""
        self.kept = []
        self.pair = None

    def cut(self):
        self.pair.cut()

    def release(self):
        """Pass a kept request on, as if the network had only been slow."""
        self.keeps = None
        self.pair.server.transport.write(b"".join(self.kept))

    def cut_caller(self):
        self.pair.caller.transport.abort()

    async def deliver_late(self):
        """Let the kept request arrive, though its sender has gone, and wait for the answer."""
        request, self.keeps = b"".join(self.kept), "answer"
        self.sprung.clear()
        if not self.pair.server.transport.is_closing():
            self.pair.server.transport.write(request)
            await self.sprung.wait()
        self.cut()


class Proxy:
    def __init__(self, *targets):
        self.address = f"{HOST}:{free_port()}"
        self.targets = targets
        self.pairs = set()
        self.traps = []
        self._turns = itertools.count()

    async def __aenter__(self):
        port = int(self.address.rpartition(":")[2])
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(lambda: _Pair(self).caller, HOST, port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def trap(self, *markers, keeps):
        """`keeps` is "request" or "answer"."""
        self.traps.append(trap := Trap(markers, keeps))
        return trap

    def lose_answers(self):
        """On the connections of now, requests still arrive and nothing comes back."""
        for pair in self.pairs:
            pair.muted = True

    def cut(self):
        for pair in list(self.pairs):
            pair.cut()

    def targets_in_turn(self):
        first = next(self._turns) % max(len(self.targets), 1)
        return self.targets[first:] + self.targets[:first]


class _End(asyncio.Protocol):
    def __init__(self, receive, lose, begin=lambda: None):
        self.transport = None
        self.data_received = receive
        self.connection_lost = lambda _: lose()
        self._begin = begin

    def connection_made(self, transport):
        self.transport = transport
        self._begin()


class _Pair:
    """One caller's connection, and the one to a server that it is joined to."""

    def __init__(self, proxy):
        self.caller = _End(self._request, self._hang_up, self._accept)
        self.server = _End(self._answer, self._lose_server)
        self.muted = False
        self._proxy = proxy
        self._early = []
        self._trap = None
        self._markers_seen = {}

    def cut(self):
        self._proxy.pairs.discard(self)
        self._joining.cancel()
        for end in (self.caller, self.server):
            if end.transport:
                end.transport.abort()

    def _accept(self):
        self._proxy.pairs.add(self)
        self._joining = asyncio.create_task(self._join())

    async def _join(self):
        loop = asyncio.get_running_loop()
        for target in self._proxy.targets_in_turn():
            try:
                await loop.create_connection(lambda: self.server, HOST, int(target.split(":")[1]))
            except OSError:
                continue
            early, self._early = self._early, None
            for data in early:
                self._request(data)
            return
        self.cut()

    def _request(self, data):
        if self._early is not None:
            self._early.append(data)
            return
        if self._trap and not self._trap.keeps:
            self._trap = None
        if self._trap is None and self._proxy.traps:
            self._try_trap(self._proxy.traps[0], data)
        if self._trap and self._trap.keeps == "request":
            self._keep(data)
        elif not self.server.transport.is_closing():
            self.server.transport.write(data)

    def _answer(self, data):
        if self._trap and self._trap.keeps == "answer":
            self._keep(data)
        elif not self.muted and not self.caller.transport.is_closing():
            self.caller.transport.write(data)

    def _try_trap(self, trap, data):
        seen = self._markers_seen.get(trap, 0)
        while seen < len(trap.markers) and trap.markers[seen](data):
            seen += 1
        self._markers_seen = {trap: seen}
        if seen == len(trap.markers):
            self._proxy.traps.remove(trap)
            self._trap, trap.pair = trap, self

    def _keep(self, data):
        self._trap.kept.append(data)
        self._trap.sprung.set()

    def _hang_up(self):
        if self._trap:
            return  # What the trap has kept may yet be delivered.
        self._proxy.pairs.discard(self)
        self._joining.cancel()
        if self.server.transport:
            self.server.transport.close()

    def _lose_server(self):
        self._proxy.pairs.discard(self)
        self.caller.transport.close()
        if self._trap:
            self._trap.sprung.set()
