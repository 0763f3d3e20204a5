"""The secrets of the optional services, for a folder that an earlier release has filled."""

from pathlib import Path

from riverlog_cli.errors import CannotRun
from riverlog_cli.local.secrets import generate_password
from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import MigrationError, password_setting, role_dsn

_DSN = "RIVERLOG_POSTGRES_DSN"
_SHARED = ("RIVERLOG_SERVICE_TOKEN", "RIVERLOG_NATS_URL", _DSN)


def files_for_added_services(folder: Path) -> dict[str, str]:
    """The text of each file to write. A new service reaches the servers as the wallet does."""
    files: dict[str, str] = {}
    migrate = _text(folder / "migrate.env")
    wallet = _settings(_text(folder / "wallet.env"))
    for name, service in SERVICES.items():
        if not service.optional or (folder / f"{name}.env").exists():
            continue
        if lacking := [setting for setting in _SHARED if not wallet.get(setting)]:
            raise CannotRun(f"{folder / 'wallet.env'} has no {', '.join(lacking)} to copy.")
        if not (password := _settings(migrate).get(password_setting(name))):
            password = generate_password()
            migrate = f"{migrate.rstrip()}\n{password_setting(name)}={password}\n"
            files["migrate.env"] = migrate
        try:
            own = wallet | {_DSN: role_dsn(wallet[_DSN], name, password)}
        except MigrationError as error:
            raise CannotRun(f"{folder / 'wallet.env'}: {error}") from None
        files[f"{name}.env"] = "".join(f"{setting}={own[setting]}\n" for setting in _SHARED)
    return files


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeError:
        raise CannotRun(f"{file} is not UTF-8, as Kubernetes and Compose need it to be.") from None


def _settings(text: str) -> dict[str, str]:
    pairs = (line.strip().partition("=") for line in text.splitlines())
    return {name: value for name, _, value in pairs}
