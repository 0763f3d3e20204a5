"""Refusals as gRPC statuses, both ways. The `Error` rides in the standard status details."""

from typing import cast

import grpc
from google.protobuf import any_pb2
from google.rpc import status_pb2
from grpc_status import rpc_status

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as pb

# What a broken or slow connection looks like. The call may have been applied.
_PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.INTERNAL,
}


def status_of(error: pb.Error) -> grpc.Status:
    detail = any_pb2.Any()
    detail.Pack(error)
    code = grpc.StatusCode[error.code].value[0]
    return rpc_status.to_status(
        status_pb2.Status(code=code, message=error.message, details=[detail])
    )


def refusal_of(failure: grpc.RpcError, callee: str) -> Refusal:
    """The refusal in a failed call, or the nearest one if it failed before reaching `callee`."""
    try:
        status = rpc_status.from_call(cast(grpc.Call, failure))
    except ValueError:
        status = None  # gRPC has put its own code in the callee's place, as for oversized trailers.
    if status is not None:
        for detail in status.details:
            error = pb.Error()
            if detail.Unpack(error):
                return Refusal.from_error(error)
    if failure.code() in _PASSING:
        return Refusal(pb.REASON_UNAVAILABLE, f"{callee} cannot be reached right now; try again.")
    if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return Refusal(pb.REASON_MESSAGE_TOO_LARGE, f"The message is too large for {callee}.")
    if failure.code() == grpc.StatusCode.UNIMPLEMENTED:
        return Refusal(pb.REASON_NO_SUCH_CALL, f"{callee} has no such call; it may be older.")
    return Refusal(pb.REASON_INTERNAL, f"{callee} answered {failure.code().name}.")
