"""All that a client takes from outside itself, so that a simulation can supply its own."""

import base64
from random import Random, SystemRandom
from typing import NamedTuple

import grpc

from riverlog.client.channel import open_channel
from riverlog.clock import Clock, SystemClock


class World(NamedTuple):
    channel: grpc.aio.Channel
    """To the gateway. The client closes it."""
    clock: Clock
    dice: Random
    """For command ids, jitter and shuffle seeds. In real play nobody must be able to predict it."""

    def new_command_id(self) -> str:
        return base64.urlsafe_b64encode(self.dice.randbytes(12)).decode()


def real_world(address: str, credentials: grpc.ChannelCredentials | None) -> World:
    return World(open_channel(address, credentials), SystemClock(), SystemRandom())
