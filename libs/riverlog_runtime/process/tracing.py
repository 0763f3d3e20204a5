"""OpenTelemetry traces. Until `start` is called nothing is imported, and every call is a no-op.

Only a gateway begins a trace. Work is shared between commands, so a span is made for each parent
that it serves. A span holds ids, kinds and outcomes, and never the contents of a request.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import Error, Reason

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

HEADER = "traceparent"
MAX_QUEUED_SPANS = 8_192

_EXPORT_TIMEOUT_S = 2
_NOTHING = nullcontext()
_parents: ContextVar[tuple[str, ...]] = ContextVar("parents", default=())
_tracer: "Tracer | None" = None


def start(service: str, endpoint: str, share: float) -> Callable[[], None]:
    """Returns what sends the last spans and stops."""
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.sampling import ParentBasedTraceIdRatio

    global _tracer
    resource = Resource.create({"service.name": f"riverlog-{service}"})
    provider = TracerProvider(ParentBasedTraceIdRatio(share), resource)
    exporter = OTLPSpanExporter(endpoint, timeout=_EXPORT_TIMEOUT_S)
    provider.add_span_processor(BatchSpanProcessor(exporter, MAX_QUEUED_SPANS, 1_000))
    _tracer = provider.get_tracer("riverlog")
    return provider.shutdown


def is_on() -> bool:
    return _tracer is not None


class Traced:
    """A span that is being recorded."""

    def __init__(self, span: "Span") -> None:
        self._span = span
        ids = span.get_span_context()
        self.traceparent = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-01"

    def end(self, error: Error | None = None) -> None:
        from opentelemetry.trace import StatusCode

        if error is not None and error.reason:
            self._span.set_status(StatusCode.ERROR, Reason.Name(error.reason))
        self._span.end()


def begin(name: str, parent: str | None, **attributes: str) -> Traced | None:
    """A parent of None begins a trace, if it is among the sampled. An empty one is not traced."""
    if _tracer is None or parent == "":
        return None
    from opentelemetry.context import Context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context = TraceContextTextMapPropagator().extract({HEADER: parent or ""}, Context())
    named = {f"riverlog.{key}": value for key, value in attributes.items() if value}
    span = _tracer.start_span(name, context, attributes=named)
    return Traced(span) if span.is_recording() else None


def spans(
    name: str, parents: Iterable[str | None] | None = None, **attributes: str
) -> AbstractContextManager[None]:
    """A span under each of `parents`, or else of the enclosing spans, for the block."""
    if _tracer is None:
        return _NOTHING
    return _spans(name, _parents.get() if parents is None else parents, attributes)


@contextmanager
def _spans(name: str, parents: Iterable[str | None], attributes: dict[str, str]) -> Iterator[None]:
    begun = [traced for parent in parents if (traced := begin(name, parent, **attributes))]
    before, error = _parents.get(), None
    _parents.set(tuple(traced.traceparent for traced in begun))
    try:
        yield
    except Refusal as refusal:
        error = refusal.error
        raise
    finally:
        _parents.set(before)  # A stream's generator may be closed in another context.
        for traced in begun:
            traced.end(error)


def current() -> str:
    """The enclosing span, to pass on with a command; empty if there is none."""
    return next(iter(_parents.get()), "")


def metadata() -> tuple[tuple[str, str], ...]:
    return ((HEADER, parent),) if (parent := current()) else ()
