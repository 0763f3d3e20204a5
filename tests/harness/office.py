"""Any public call as any caller, and new staff and keys to make them with."""

import json
import secrets
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
import pyotp
import pytest
from google.protobuf import descriptor_pool, message_factory

import riverlog_gateway.main  # noqa: F401  It puts every public service in the descriptor pool.
from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import Reason
from riverlog_runtime.rpc.access_rules import RULES
from tests.gateway.visitors import error_of

STRONG_PASSWORD = "pelican quarry mandolin sleet"

_METHODS = {name.rpartition(".")[2]: name for name in RULES}


@dataclass
class Caller:
    """`await caller.GetReport(csv=True)`. A stream gives the list of its messages."""

    stack: object
    token: str = ""
    id: str = ""
    name: str = ""
    refresh_token: str = ""

    def __getattr__(self, name):
        if name not in _METHODS:
            raise AttributeError(name)
        method = descriptor_pool.Default().FindMethodByName(_METHODS[name])
        request, response = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )

        async def call(**fields):
            async with grpc.aio.insecure_channel(self.stack.grpc_address) as channel:
                kind = channel.unary_stream if method.server_streaming else channel.unary_unary
                path = f"/{method.containing_service.full_name}/{name}"
                answer = kind(path, request.SerializeToString, response.FromString)(
                    request(**fields),
                    metadata=[("authorization", f"Bearer {self.token}")] if self.token else [],
                )
                return [each async for each in answer] if method.server_streaming else await answer

        return call


def holding(stack, answer):
    """The caller whom an answer with a session has signed in."""
    session, profile = answer.session, answer.session.account.profile
    return Caller(
        stack, session.access_token, profile.player_id, profile.name, session.refresh_token
    )


def operator_of(stack):
    return Caller(stack, stack.operator_token())


async def new_player(stack, name=""):
    name = name or f"p {secrets.token_hex(6)}"
    return holding(stack, await Caller(stack).Register(name=name, password=STRONG_PASSWORD))


async def new_staff(stack, role, *, second_factor=False):
    name, nobody = f"s {secrets.token_hex(6)}", Caller(stack)
    added = await operator_of(stack).AddStaff(name=name, role=f"ROLE_{role.upper()}", why="Hired")
    await nobody.ResetPassword(code=added.code, new_password=STRONG_PASSWORD)
    staff = holding(stack, await nobody.SignIn(name=name, password=STRONG_PASSWORD))
    if second_factor:
        begun = await staff.BeginSecondFactor(password=STRONG_PASSWORD)
        await staff.ConfirmSecondFactor(code=pyotp.TOTP(begun.secret).now())
        staff = holding(stack, await nobody.Refresh(refresh_token=staff.refresh_token))
    return staff


async def new_key(stack, role):
    made = await operator_of(stack).CreateApiKey(
        name="A machine", role=f"ROLE_{role.upper()}", why="For a test"
    )
    return Caller(stack, made.secret, made.key.key_id)


@contextmanager
def refused(reason, saying="", **fields):
    """The block ends with this refusal, from a `Caller` or from the Python client."""
    with pytest.raises((grpc.aio.AioRpcError, Refusal)) as caught:
        yield
    failure = caught.value
    error = failure.error if isinstance(failure, Refusal) else error_of(failure)
    assert Reason.Name(error.reason) == f"REASON_{reason}", error
    assert saying in error.message
    assert {name: getattr(error, name) for name in fields} == fields


def admin(stack, *arguments, status=0):
    """What `riverlog admin --json` prints, or else its complaint."""
    finished = stack.cli("admin", *arguments, "--json")
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished.stderr if status else json.loads(finished.stdout)


def room(room_id, **settings):
    """For `RIVERLOG_ROOMS`."""
    return {"room_id": room_id, "name": room_id, "min_stake": 500, "max_stake": 5_000, **settings}
