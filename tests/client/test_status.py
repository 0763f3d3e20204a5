import grpc
from grpc.aio import AioRpcError, Metadata

from riverlog.errors import invalid
from riverlog.status import refusal_of, status_of
from riverlog.v1 import errors_pb2 as reasons

ERROR = invalid("name", "Nguyễn is taken.", 3).error


def arriving(code, details):
    trailers = Metadata(*status_of(ERROR).trailing_metadata)
    return refusal_of(AioRpcError(code, Metadata(), trailers, details), "The lobby")


def test_a_refusal_arrives_whole():
    assert arriving(grpc.StatusCode.INVALID_ARGUMENT, ERROR.message).error == ERROR


def test_a_status_that_grpc_has_overruled_is_read_by_its_code():
    refusal = arriving(grpc.StatusCode.RESOURCE_EXHAUSTED, "metadata size exceeds soft limit")
    assert refusal.reason == reasons.REASON_MESSAGE_TOO_LARGE
