"""What the services send to a collector, over real OTLP."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.harness.players import Game
from tests.harness.waiting import eventually


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []

    def Export(self, request, _):
        for each in request.resource_spans:
            attributes = {a.key: a.value.string_value for a in each.resource.attributes}
            service = attributes["service.name"].removeprefix("riverlog-")
            self.spans += [(service, span) for scope in each.scope_spans for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()

    def steps_of(self, command_id):
        """The services and names of the spans in the command's trace."""
        spans = list(self.spans)
        traces = {
            span.trace_id
            for _, span in spans
            if command_id in (a.value.string_value for a in span.attributes)
        }
        return {f"{service}: {span.name}" for service, span in spans if span.trace_id in traces}


@pytest.fixture(scope="module")
def collector():
    server, collector = grpc.server(ThreadPoolExecutor(1)), Collector()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    collector.endpoint = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    collector.stop = lambda: server.stop(0).wait()
    yield collector
    collector.stop()


async def test_a_trace_follows_a_command_and_holds_no_secret(start_stack, collector, join):
    stack = start_stack(otlp_endpoint=collector.endpoint, timing={"hand_pause_ms": 600_000})
    players = [await join(stack), await join(stack)]
    game = Game(await players[0].create_table(), players)
    await players[1].send(game.id, "traced-seat", take_seat={"buy_in": 20_000})
    await game.turn()
    await players[0].send(game.id, chat={"text": "a private word"})
    await game.act("FOLD", id="traced-fold")

    through = {"table: postgres append", "wallet: postgres"}
    seat = {"gateway: gateway take_seat", "table: table take_seat", "wallet: wallet hold"}
    fold = {"gateway: gateway act", "table: table act", "wallet: wallet apply"}
    await eventually(lambda: collector.steps_of("traced-seat") >= seat | through)
    await eventually(lambda: collector.steps_of("traced-fold") >= fold | through)

    spans = [span for _, span in collector.spans]
    keys = {attribute.key for span in spans for attribute in span.attributes}
    assert keys == {"riverlog.player", "riverlog.table", "riverlog.command"}
    assert not any(span.events for span in spans)
    sent = b"".join(span.SerializeToString() for span in spans)
    for secret in ("a private word", players[0].refresh_token, players[0].metadata[0][1][-30:]):
        assert secret.encode() not in sent

    collector.stop()
    assert await game.cash_out() == 2_000_000
