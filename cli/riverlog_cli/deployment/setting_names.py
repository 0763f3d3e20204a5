"""Finds the `RIVERLOG_*` names that nothing reads. A misspelt one leaves a default in force."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches

from riverlog_cli.errors import CannotRun
from riverlog_cli.services import SERVICES

_PREFIX = "RIVERLOG_"
_OF_THE_COMMAND_LINE = ("DATA_DIR", "TOKEN", "PLAIN_TEXT")
# What Kubernetes sets for a Service called riverlog or riverlog-NAME, as NAME=VALUE.
_SERVICE_LINK = re.compile(
    r"\w+_(SERVICE_(HOST|PORT\w*)=|PORT_\d+_(TCP|UDP|SCTP)\w*=|PORT=(tcp|udp|sctp)://)"
)


def known_settings() -> set[str]:
    """Without the prefix. Every service's count, as one environment may serve them all."""
    from riverlog_runtime.process.settings import password_setting

    known = set(_OF_THE_COMMAND_LINE)
    for service in SERVICES.values():
        known.update(service.settings)
        if service.has_schema:
            known.add(password_setting(service.name).removeprefix(_PREFIX))
    return known


def unknown_names(environment: Mapping[str, str]) -> list[str]:
    """In upper case. As the services do, it takes any case, and an empty value as not set."""
    given = {
        name.upper()
        for name, value in environment.items()
        if value and name.upper().startswith(_PREFIX) and not _SERVICE_LINK.match(f"{name}={value}")
    }
    if not given:  # Knowing the names means importing every service's settings.
        return []
    return sorted(given - {_PREFIX + name for name in known_settings()})


def suggestion_for(name: str) -> str:
    """A sentence with a space before it, or nothing if no setting is near."""
    nearest = get_close_matches(name.removeprefix(_PREFIX), known_settings(), 1)
    return "".join(f" Is {_PREFIX}{each} meant?" for each in nearest)


def refuse_unknown_names() -> None:
    if unknown := unknown_names(os.environ):
        faults = (f"{name!a} is not a setting.{suggestion_for(name)}" for name in unknown)
        raise CannotRun("\n".join(faults))
