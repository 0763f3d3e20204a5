"""Migrating the schemas of all the services."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from riverlog_cli.deployment.archive import ARCHIVER_PASSWORD
from riverlog_cli.errors import CannotRun
from riverlog_cli.services import SERVICES

if TYPE_CHECKING:
    from riverlog_runtime.postgres.migrate import Migrated


def migrate_services(owner_dsn: str, settings: Mapping[str, str] = os.environ) -> "list[Migrated]":
    """`settings` holds the roles' passwords."""
    from riverlog_runtime.postgres import migrate as runtime

    schemas = [
        runtime.Schema(
            name, service.folder, settings.get(runtime.password_setting(name)), service.optional
        )
        for name, service in SERVICES.items()
        if service.has_schema
    ]
    try:
        return runtime.migrate(
            owner_dsn, schemas, archiver_password=settings.get(ARCHIVER_PASSWORD)
        )
    except runtime.MigrationError as error:
        raise CannotRun(str(error)) from None
