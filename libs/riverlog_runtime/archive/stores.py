"""Named bytes in a folder or in S3. Any failure is `ArchiveUnavailable`.

obstore is imported on first use, as it costs each process several megabytes.
"""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from riverlog_runtime.archive.objects import MAX_BYTES, ArchiveUnavailable
from riverlog_runtime.archive.settings import Bucket

if TYPE_CHECKING:
    from obstore.store import LocalStore, S3Store

READ_PATIENCE_S = 5.0
_WRITE_PATIENCE_S = 30.0
_MAX_ERROR = 500


class ObjectStore(ABC):
    async def reach(self) -> None:
        """Check that the folder or the bucket is there."""
        async with self._guard(READ_PATIENCE_S):
            await self._reach()

    async def get(self, name: str) -> bytes | None:
        """None if there is no such object. Of one that is too large, only the start is read."""
        async with self._guard(READ_PATIENCE_S):
            client, data = await self._client(), bytearray()
            try:
                async for chunk in (await client.get_async(name)).stream(MAX_BYTES):
                    data += chunk
                    if len(data) > MAX_BYTES:
                        break
            except FileNotFoundError:
                return None
            return bytes(data)

    async def create(self, name: str, data: bytes) -> None:
        """Durably, and whole or not at all. What already has that name stays as it is."""
        async with self._guard(_WRITE_PATIENCE_S):
            await self._create(name, data)

    @abstractmethod
    async def _client(self) -> "LocalStore | S3Store": ...

    @abstractmethod
    async def _reach(self) -> None: ...

    @abstractmethod
    async def _create(self, name: str, data: bytes) -> None: ...

    def _redact(self, text: str) -> str:
        return text

    @asynccontextmanager
    async def _guard(self, patience_s: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(patience_s):
                yield
        except TimeoutError:
            raise ArchiveUnavailable(f"no answer in {patience_s:g} seconds") from None
        except Exception as error:  # obstore's have no one base class.
            text = self._redact(str(error)).partition("\n\nDebug source")[0]
            raise ArchiveUnavailable(text[:_MAX_ERROR]) from None


class FolderStore(ObjectStore):
    """It never makes the folder: one that is missing may be a disk that is not mounted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def _client(self) -> "LocalStore":
        from obstore.store import LocalStore

        return await asyncio.to_thread(LocalStore, self._folder)

    async def _reach(self) -> None:
        if not await asyncio.to_thread(self._folder.is_dir):
            raise NotADirectoryError(f"there is no folder {self._folder}")

    async def _create(self, name: str, data: bytes) -> None:
        from obstore.exceptions import AlreadyExistsError

        # obstore syncs nothing, and a power cut must not leave half an object under its name.
        client, draft, path = await self._client(), f"{name}.draft", self._folder / name
        await client.put_async(draft, data, use_multipart=False)
        await asyncio.to_thread(_sync, self._folder / draft)
        try:
            await client.rename_async(draft, name, overwrite=False)
        except AlreadyExistsError:
            await client.delete_async(draft)
        await asyncio.to_thread(_sync, path, path.parent, self._folder)


class BucketStore(ObjectStore):
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._key_id = bucket.access_key_id.get_secret_value()
        self._secret = bucket.secret_access_key.get_secret_value()

    @cached_property
    def _s3(self) -> "S3Store":
        from obstore.store import S3Store

        bucket = self._bucket
        # This form of the endpoint wins over any in the environment.
        endpoint = bucket.endpoint or f"https://s3.{bucket.region}.amazonaws.com"
        return S3Store(
            bucket.name,
            prefix=bucket.prefix or None,
            region=bucket.region,
            aws_endpoint_url_s3=endpoint,
            access_key_id=self._key_id,
            secret_access_key=self._secret,
            client_options={"allow_http": endpoint.startswith("http:")},
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=READ_PATIENCE_S)},
        )

    async def _client(self) -> "S3Store":
        return self._s3

    async def _reach(self) -> None:
        await self._s3.list_with_delimiter_async("none")

    async def _create(self, name: str, data: bytes) -> None:
        from obstore.exceptions import AlreadyExistsError

        with suppress(AlreadyExistsError):
            await self._s3.put_async(name, data, mode="create", use_multipart=False)

    def _redact(self, text: str) -> str:
        """A server that refuses a key may quote it."""
        return text.replace(self._secret, "***").replace(self._key_id, "***")


def store_at(place: Path | Bucket) -> ObjectStore:
    return FolderStore(place) if isinstance(place, Path) else BucketStore(place)


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
