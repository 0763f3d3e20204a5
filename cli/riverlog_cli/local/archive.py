"""Where a local stack's old history goes."""

import sys
from collections.abc import Mapping
from pathlib import Path

from riverlog_cli.deployment.archive import URL, checked_place
from riverlog_cli.local.data_dir import DataFolder, sync_folder


def archive_defaults(folder: DataFolder, given: Mapping[str, str]) -> dict[str, str]:
    """Settings to add to the user's. They are not stored, so the data folder can be moved."""
    if URL in given:
        if isinstance(place := checked_place(), Path) and not place.is_dir():
            print(f"The archive's folder {place} does not exist.", file=sys.stderr)
        return {}
    if "RIVERLOG_POSTGRES_DSN" not in given:
        folder.archive.mkdir(0o700, exist_ok=True)
        sync_folder(folder.path)
        return {URL: folder.archive.as_uri()}
    # Whoever backs up that Postgres does not know of this folder, so no row may leave for it. But
    # the database may be a dump of this folder's own, and need what is there.
    if folder.archive.is_dir() and any(folder.archive.iterdir()):
        return {URL: folder.archive.as_uri(), "RIVERLOG_ARCHIVE_PAUSED": "true"}
    return {}
