"""`riverlog secrets`: a deployment's keys and passwords, as a NAME.env for each of its programs.

Kustomize and Compose both read such files, and both call the servers `postgres` and `nats`.
The certificates, in `tls/`, are for the production overlay.
"""

import json
import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from riverlog_cli.deployment.archive import ACCESS, archive_share, checked_place
from riverlog_cli.deployment.setting_names import refuse_unknown_names
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import sync_folder, write_private
from riverlog_cli.local.secrets import (
    NATS_TOKEN,
    POSTGRES_PASSWORD,
    generate_password,
    generate_secrets,
)
from riverlog_cli.services import SERVICES
from riverlog_cli.terminal.options import Json

_Settings = dict[str, str]
_TLS = "tls"


def secrets(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    renew_certificates: Annotated[
        bool,
        typer.Option(
            "--renew-certificates",
            help="In a folder that has its secrets, write new certificates and nothing else.",
        ),
    ] = False,
    add_missing: Annotated[
        bool,
        typer.Option(
            "--add-missing",
            help="In an earlier release's folder, add what this release needs, and change nothing.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Generate every key, password and certificate for Kubernetes or Compose.

    For a Postgres of your own, set RIVERLOG_POSTGRES_DSN to the database and its owner. For an
    archive, set RIVERLOG_ARCHIVE_URL and its keys.
    """
    refuse_unknown_names()
    if renew_certificates and add_missing:
        raise CannotRun("Give --add-missing first, and then --renew-certificates.")
    work = _renew if renew_certificates else _add_missing if add_missing else _generate
    names, summary = work(folder)
    print(json.dumps({"files": [str(folder / name) for name in names]}) if as_json else summary)


def _generate(folder: Path) -> tuple[list[str], str]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CannotRun(
            f"{folder} is not an empty folder. Secrets are never overwritten: "
            "the cards in a log cannot be read without the keys that sealed them. "
            "For a new release, use --add-missing."
        )
    owner_dsn = os.environ.get("RIVERLOG_POSTGRES_DSN", "").strip()
    if not owner_dsn.isprintable():
        raise CannotRun("RIVERLOG_POSTGRES_DSN must be one line of text.")
    settings = {f"{name}.env": _as_lines(held) for name, held in _share_out(owner_dsn).items()}
    certificates, expiry = _certificates(folder)
    _write_all(folder.resolve(), settings | certificates | {".gitignore": "*\n"})
    postgres = "RIVERLOG_POSTGRES_DSN" if owner_dsn else "the deployment's own"
    return [*settings, *certificates], (
        f"Wrote {', '.join(settings)} in {folder}. Postgres is {postgres}.\n"
        f"The certificates in {folder / _TLS} last until {expiry:%Y-%m-%d}.\n"
        "Back it all up: the cards in the log cannot be read without these keys."
    )


def _check_filled(folder: Path) -> None:
    if not (folder / "table.env").is_file():
        raise CannotRun(f"{folder} is not a folder that `riverlog secrets` has filled.")


def _add_missing(folder: Path) -> tuple[list[str], str]:
    """Files are written one at a time, and a second run finishes a killed one's work."""
    from riverlog_cli.deployment.added_services import files_for_added_services

    _check_filled(folder)
    files = files_for_added_services(folder)
    certificates, _ = _certificates(folder)
    lacking = {Path(name).stem for name in certificates if not (folder / name).exists()}
    files |= {name: text for name, text in certificates.items() if Path(name).stem in lacking}
    _write(folder, files)
    if not files:
        return [], f"Nothing is missing in {folder}."
    return list(files), f"Wrote {', '.join(files)} in {folder}. Back the folder up again."


def _renew(folder: Path) -> tuple[list[str], str]:
    _check_filled(folder)
    certificates, expiry = _certificates(folder)
    _write(folder, certificates)
    summary = f"Wrote certificates in {folder / _TLS}, which last until {expiry:%Y-%m-%d}."
    return list(certificates), summary


def _certificates(folder: Path) -> tuple[dict[str, str], datetime]:
    """Under the folder's authority if it has one, so that old and new pods trust each other."""
    from riverlog_cli.deployment.certificates import AUTHORITY_FILES, Authority

    now = datetime.now(UTC)
    is_kept = any((folder / _TLS / name).exists() for name in AUTHORITY_FILES)
    authority = Authority.read(folder / _TLS) if is_kept else Authority.generate(now)
    files = ({} if is_kept else authority.own_files()) | authority.issue(now)
    return {f"{_TLS}/{name}": text for name, text in files.items()}, authority.expiry(now)


def _share_out(owner_dsn: str) -> dict[str, _Settings]:
    from riverlog_cli.local.process_settings import own_secrets, settings_in
    from riverlog_runtime.postgres.migrate import password_setting

    checked_place()
    made = generate_secrets() | {k: v for k, v in settings_in(os.environ).items() if k in ACCESS}
    servers = {"nats": {"NATS_TOKEN": made[NATS_TOKEN], "NATS_ROUTE_PASSWORD": generate_password()}}
    if not owner_dsn:
        servers["postgres"] = {"POSTGRES_PASSWORD": made[POSTGRES_PASSWORD]}
        owner_dsn = f"postgresql://riverlog:{made[POSTGRES_PASSWORD]}@postgres:5432/riverlog"
    nats_url = f"nats://{made[NATS_TOKEN]}@nats:4222"
    services = {name: own_secrets(s, made, owner_dsn, nats_url) for name, s in SERVICES.items()}
    passwords = [password_setting(name) for name, s in SERVICES.items() if s.has_schema]
    migrate = {"RIVERLOG_POSTGRES_DSN": owner_dsn} | {name: made[name] for name in passwords}
    return {**services, "migrate": migrate | archive_share("migrate", made), **servers}


def _as_lines(settings: _Settings) -> str:
    return "".join(f"{name}={value}\n" for name, value in settings.items())


def _write(folder: Path, files: dict[str, str]) -> None:
    # .gitignore sorts first, so that git ignores even what a killed run leaves.
    for name, text in sorted(files.items()):
        (folder / name).parent.mkdir(0o700, exist_ok=True)
        write_private(folder / name, text, durable=True)
    sync_folder(folder)


def _write_all(folder: Path, files: dict[str, str]) -> None:
    """All or none: the rename is one step, and fails if the folder has been filled meanwhile."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    try:
        _write(draft, files)
        draft.rename(folder)
        sync_folder(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
