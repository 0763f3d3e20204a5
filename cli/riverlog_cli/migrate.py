"""`riverlog migrate`: bring every service's schema and role up to date."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from riverlog_cli.local.data_dir import DataFolder, NotRunning
from riverlog_cli.local.spelling import refuse_unknown_names
from riverlog_cli.problems import CannotRun
from riverlog_cli.services import SERVICES
from riverlog_cli.target import DataDir, Json

if TYPE_CHECKING:
    from riverlog_runtime.postgres.migrate import Migrated


def migrate(data_dir: DataDir = None, as_json: Json = False) -> None:
    """Create or upgrade the schemas and roles in RIVERLOG_POSTGRES_DSN, or in the local stack."""
    refuse_unknown_names()
    results = migrate_services(os.environ.get("RIVERLOG_POSTGRES_DSN") or _local_dsn(data_dir))
    if as_json:
        print(json.dumps({"services": [result._asdict() for result in results]}))
        return
    for result in results:
        done = f"applied {', '.join(result.applied)}" if result.applied else "up to date"
        print(f"{result.service}: {done} (schema {result.schema}, role {result.role})")


def migrate_services(owner_dsn: str, settings: Mapping[str, str] = os.environ) -> "list[Migrated]":
    """`settings` holds the roles' passwords."""
    from riverlog_runtime.postgres import migrate as runtime

    schemas = [
        runtime.Schema(name, service.folder, settings.get(runtime.password_setting(name)))
        for name, service in SERVICES.items()
        if service.has_schema
    ]
    try:
        return runtime.migrate(owner_dsn, schemas)
    except runtime.MigrationError as error:
        raise CannotRun(str(error)) from None


def _local_dsn(data_dir: DataDir) -> str:
    folder = DataFolder(data_dir)
    try:
        if record := folder.running_stack():
            return record.postgres_dsn
    except NotRunning:
        pass
    raise CannotRun(
        "Set RIVERLOG_POSTGRES_DSN to the database and its owner: "
        f"no local stack is running in {folder.path}."
    )
