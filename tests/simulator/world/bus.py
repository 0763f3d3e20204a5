"""NATS without sockets: one broker, and each process's `Bus` and `KeptStream` on it."""

import asyncio
from collections import deque
from functools import partial

from riverlog.errors import unavailable
from tests.simulator.world.loop import outside

_ACK_TIMEOUT_S = 2.0


class Broker:
    def __init__(self, dice):
        self.dice = dice
        self.down = False
        self.stores = True
        """False while JetStream has no quorum: messages are delivered, and not acknowledged."""
        self.lost = self.late = self.doubled = 0.0
        """Shares of deliveries."""
        self.muted = set()
        """Subjects on which every message is lost."""
        self.kept = {}
        """The last stored message of each subject."""
        self.clients = []

    def set_down(self, down):
        self.down = down
        for client in self.clients:
            client.reconnect()

    def delay_s(self):
        return 0.0002 + 0.002 * self.dice.random()

    def deliver(self, subject, payload):
        if subject in self.muted:
            return
        wildcard = f"{subject.rpartition('.')[0]}.*"
        self.clients = [client for client in self.clients if not client.process.dead]
        for client in self.clients:
            for wanted in (subject, wildcard):
                if client.connected and wanted in client.receivers and not self._strikes(self.lost):
                    for _ in range(1 + self._strikes(self.doubled)):
                        late_s = self.dice.uniform(0.1, 3.0) if self._strikes(self.late) else 0
                        client.take(wanted, payload, late_s)

    def _strikes(self, share):
        return bool(share) and self.dice.random() < share


class MemoryBus:
    def __init__(self, broker, process):
        self.process = process
        self.receivers = {}
        self._broker = broker
        self._listeners = []
        self._sending = deque()
        self._cut_off = self._linked = False
        self._received_at = self._sent_at = 0.0
        broker.clients.append(self)
        self.reconnect()

    @property
    def connected(self):
        return self._linked and not self.process.dead

    def cut_off(self, cut_off):
        self._cut_off = cut_off
        self.reconnect()

    def reconnect(self):
        if self._cut_off or self._broker.down:
            self._linked = False
        elif not self._linked:
            self.process.call_later(0.25 * self._broker.dice.random(), self._connect)

    def listen_for_gaps(self, listener):
        self._listeners.append(listener)

    async def subscribe(self, subject, receive):
        self.receivers[subject] = receive
        await asyncio.sleep(self._broker.delay_s())

    async def unsubscribe(self, subject):
        self.receivers.pop(subject, None)

    async def announce(self, subject, payload):
        if self.connected:
            self._send(self._broker.deliver, subject, payload)
        return self.connected

    async def publish(self, messages):
        stored = []

        def store(subject, payload):
            self._broker.deliver(subject, payload)
            if self._broker.stores:
                self._broker.kept[subject] = payload
            stored.append(self._broker.stores)

        if not self.connected:
            return [False] * len(messages)
        self._send(lambda: [store(*message) for message in messages])
        await asyncio.sleep(self._sent_at - asyncio.get_running_loop().time())
        await asyncio.sleep(self._broker.delay_s())
        if len(stored) == len(messages) and all(stored) and self.connected:
            return stored
        await asyncio.sleep(_ACK_TIMEOUT_S)
        return [False] * len(messages)

    async def last(self, subject):
        await asyncio.sleep(self._broker.delay_s())
        if not (self.connected and self._broker.stores):
            raise unavailable("NATS")
        return self._broker.kept.get(subject)

    def take(self, subject, payload, late_s):
        loop = asyncio.get_running_loop()
        # Messages keep their order, but for one that is late.
        self._received_at = max(self._received_at + 1e-6, loop.time() + self._broker.delay_s())
        when = self._received_at + late_s
        loop.call_at(when, self._receive, subject, payload, context=self.process.context)

    def _receive(self, subject, payload):
        if self.connected and (receive := self.receivers.get(subject)):
            receive(payload)

    def _send(self, arrive, *args):
        now = asyncio.get_running_loop().time()
        self._sent_at = max(self._sent_at + 1e-6, now + self._broker.delay_s())
        self._sending.append(partial(arrive, *args))
        outside(self._sent_at - now, self._arrive)

    def _arrive(self):
        arrive = self._sending.popleft()
        if not self._broker.down:
            arrive()

    def _connect(self):
        if not (self._linked or self._cut_off or self._broker.down):
            self._linked = True
            for listener in self._listeners:
                listener()
