"""Serves methods over grpc.aio."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from riverlog.errors import Refusal
from riverlog.status import status_of
from riverlog_runtime.rpc.methods import Method, serialise


def rpc_handlers(service: ServiceDescriptor, methods: Iterable[Method]) -> grpc.GenericRpcHandler:
    handlers = {method.descriptor.name: _OverGrpc(method).handler() for method in methods}
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


class _OverGrpc:
    def __init__(self, method: Method) -> None:
        self._method = method

    def handler(self) -> Any:
        if self._method.descriptor.client_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream, None, serialise)
        if self._method.descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream, None, serialise)
        return grpc.unary_unary_rpc_method_handler(self._unary, None, serialise)

    async def _unary(self, data: bytes, context: Any) -> Any:
        method = self._method
        try:
            with method.serving(_metadata(context), context.peer()) as caller:
                return await method.handler(method.parse(data), caller)
        except Refusal as refusal:
            await context.abort_with_status(status_of(refusal.error))

    async def _stream(self, data: bytes | AsyncIterator[bytes], context: Any) -> None:
        method = self._method
        try:
            with method.serving(_metadata(context), context.peer()) as caller:
                given = method.parse(data) if isinstance(data, bytes) else data
                async with aclosing(method.handler(given, caller)) as responses:
                    async for response in responses:
                        try:
                            await context.write(response)
                        except grpc.aio.BaseError:
                            return  # The peer has gone, or the server has stopped.
        except Refusal as refusal:
            await context.abort_with_status(status_of(refusal.error))


def _metadata(context: Any) -> dict[str, str]:
    return {k: v for k, v in context.invocation_metadata() or () if isinstance(v, str)}
