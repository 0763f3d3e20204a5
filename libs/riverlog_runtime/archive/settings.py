"""Where the archive is. No error quotes the URL, in case somebody has put a key in it."""

import re
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pydantic import SecretStr, model_validator

from riverlog_runtime.process.settings import Settings

_URL = "RIVERLOG_ARCHIVE_URL"
_KEYS = "RIVERLOG_ARCHIVE_ACCESS_KEY_ID and RIVERLOG_ARCHIVE_SECRET_ACCESS_KEY"
_FORMS = f"{_URL} must be /ABSOLUTE/FOLDER, file:///ABSOLUTE/FOLDER or s3://BUCKET/PREFIX"
_BUCKET = re.compile(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]")
_PREFIX = re.compile(r"(/[\w-][\w.-]*)*/?", re.ASCII)
_OPTIONS = {
    "region": re.compile(r"[A-Za-z0-9-]{1,64}"),
    "endpoint": re.compile(r"https?://([A-Za-z0-9.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?"),
}
_KEY = re.compile(r"[!-~]+")


class Bucket(NamedTuple):
    name: str
    prefix: str
    region: str
    endpoint: str
    access_key_id: SecretStr
    secret_access_key: SecretStr


class ArchiveSettings(Settings):
    archive_url: SecretStr | None = None
    archive_access_key_id: SecretStr | None = None
    archive_secret_access_key: SecretStr | None = None

    def archive_place(self) -> Path | Bucket | None:
        if self.archive_url is None:
            return None
        text = self.archive_url.get_secret_value()
        if not text.isprintable():
            raise ValueError(f"{_URL} must be one line of text")
        if text.startswith("/"):
            return Path(text)
        try:
            url = urlsplit(text)
        except ValueError:
            raise ValueError(_FORMS) from None
        if url.scheme == "s3":
            if "@" in text:
                raise ValueError(f"{_URL} must hold no credentials: set {_KEYS}")
            return self._bucket(url)
        path = unquote(url.path)
        is_folder = url.scheme == "file" and path.startswith("/") and path.isprintable()
        if not is_folder or url.netloc or url.query or url.fragment:
            raise ValueError(_FORMS)
        return Path(path)

    def _bucket(self, url: SplitResult) -> Bucket:
        if not (_BUCKET.fullmatch(url.netloc) and _PREFIX.fullmatch(url.path)) or url.fragment:
            raise ValueError(f"{_URL} does not have a valid bucket and prefix")
        options = dict(parse_qsl(url.query, keep_blank_values=True))
        if not all(
            name in _OPTIONS and _OPTIONS[name].fullmatch(options[name]) for name in options
        ):
            raise ValueError(f"{_URL} takes only region=NAME and endpoint=https://HOST:PORT")
        # With no keys, the S3 client would go looking for some on the network.
        key_id, secret = self.archive_access_key_id, self.archive_secret_access_key
        if key_id is None or secret is None:
            raise ValueError(f"an archive in S3 needs {_KEYS}")
        if not all(_KEY.fullmatch(key.get_secret_value()) for key in (key_id, secret)):
            raise ValueError(f"{_KEYS} must be ASCII, with no spaces or line ends")
        region, endpoint = options.get("region", "us-east-1"), options.get("endpoint", "")
        return Bucket(url.netloc, url.path.strip("/"), region, endpoint.rstrip("/"), key_id, secret)

    @model_validator(mode="after")
    def _check_archive(self) -> Self:
        self.archive_place()
        return self
