"""Recognises the steps of an entry, a move and a payout on the network, for a fault to aim at."""

import asyncio

from riverlog.internal.v1.dealer_pb2 import LinkRequest
from riverlog.internal.v1.escrow_pb2 import ApplyPoolRequest
from riverlog.v1.tournament_events_pb2 import MoneyMoved


def _directs(is_wanted):
    def test(path, data):
        orders = LinkRequest.FromString(data).orders if path.endswith("/Link") else ()
        return any(is_wanted(d) for order in orders for d in order.ruling.directives.directives)

    return test


def _pays(kind):
    def test(path, data):
        records = ApplyPoolRequest.FromString(data).records if path.endswith("/ApplyPool") else ()
        return any(record.kind == kind for record in records)

    return test


STEPS = {
    "an entry's request": lambda path, _: path.endswith("/EnterTournament"),
    "an entry's hold": lambda path, _: path.endswith("/HoldMany"),
    "the taking of entries": _pays(MoneyMoved.KIND_ENTRY_TAKEN),
    "a lift": _directs(lambda directive: directive.HasField("keep")),
    "a moved player's seating": _directs(lambda d: any(e.just_moved for e in d.seat.entrants)),
    "a prize": _pays(MoneyMoved.KIND_PRIZE),
}


class StepTap:
    def __init__(self, step):
        self.seen = asyncio.Event()
        self._is_step = STEPS[step]

    def hear_request(self, _caller, path, data):
        if self._is_step(path, data):
            self.seen.set()

    def hear_response(self, _caller, _path, _data):
        pass
