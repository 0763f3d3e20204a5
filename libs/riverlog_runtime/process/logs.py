"""Logs are JSON lines on standard error. Tracebacks leave out local variables, which hold cards."""

import logging
import sys

import structlog

from riverlog_runtime.process.metrics import LOGGED_ERRORS


def _count_error(
    _logger: object, _method: str, entry: structlog.typing.EventDict
) -> structlog.typing.EventDict:
    if entry["level"] in ("error", "critical"):
        LOGGED_ERRORS.inc()
    return entry


def configure_logs(service: str, level: str) -> None:
    def name_service(
        _logger: object, _method: str, entry: structlog.typing.EventDict
    ) -> structlog.typing.EventDict:
        return {"service": service, **entry}

    shared: list[structlog.typing.Processor] = [
        name_service,
        structlog.processors.add_log_level,
        _count_error,
        structlog.processors.TimeStamper(fmt="iso", utc=True, key="time"),
        structlog.processors.format_exc_info,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler(sys.stderr)
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=shared)
    )
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
