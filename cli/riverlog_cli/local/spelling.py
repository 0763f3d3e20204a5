"""Finds the `RIVERLOG_*` names that nothing reads. A misspelt one leaves a default in force."""

from collections.abc import Collection
from difflib import get_close_matches

from riverlog_cli.local.wiring import PREFIX
from riverlog_cli.services import SERVICES
from riverlog_runtime.migrate import password_setting

_OF_THE_COMMAND_LINE = ("DATA_DIR", "TOKEN", "PLAIN_TEXT")


def known_settings() -> set[str]:
    """Without the prefix."""
    known = set(_OF_THE_COMMAND_LINE)
    for service in SERVICES.values():
        known.update(service.settings)
        if service.has_schema:
            known.add(password_setting(service.name).removeprefix(PREFIX))
    return known


def warnings_about(given: Collection[str]) -> list[str]:
    if not given:  # Knowing the names means importing every service's settings.
        return []
    known, warnings = known_settings(), []
    for name in sorted({name.removeprefix(PREFIX) for name in given} - known):
        meant = "".join(f" Is {PREFIX}{near} meant?" for near in get_close_matches(name, known, 1))
        warnings.append(f"{PREFIX + name!a} is not a setting, and is ignored.{meant}")
    return warnings
