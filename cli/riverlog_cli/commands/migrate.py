"""`riverlog migrate`: bring every service's schema and role up to date."""

import json
import os

from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.deployment.setting_names import refuse_unknown_names
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder, NotRunning
from riverlog_cli.services import SERVICES
from riverlog_cli.terminal.options import DataDir, Json


def migrate(data_dir: DataDir = None, as_json: Json = False) -> None:
    """Create or upgrade the schemas and roles in RIVERLOG_POSTGRES_DSN, or in the local stack."""
    from riverlog_runtime.process.settings import password_setting

    refuse_unknown_names()
    results = migrate_services(os.environ.get("RIVERLOG_POSTGRES_DSN") or _local_dsn(data_dir))
    if as_json:
        print(json.dumps({"services": [result._asdict() for result in results]}))
        return
    for result in results:
        done = f"applied {', '.join(result.applied)}" if result.applied else "up to date"
        print(f"{result.service}: {done} (schema {result.schema}, role {result.role})")
        setting = password_setting(result.service)
        if SERVICES[result.service].optional and result.applied and not os.environ.get(setting):
            print(f"  To run this service, its role needs a password: {setting}.")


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
