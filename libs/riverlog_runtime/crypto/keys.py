"""Key rings. A setting holds "id:base64,id:base64": the first key is used, and all are accepted."""

import base64
import binascii
import os
import re
from typing import Any, Self

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

KEY_BYTES = 32

_KEY_ID = re.compile(r"[A-Za-z0-9_-]{1,16}")


class KeyRing:
    """32-byte keys by id. It can be the type of a setting, and never prints its keys."""

    def __init__(self, keys: dict[str, bytes]) -> None:
        self.keys = keys
        self.current_id = next(iter(keys))

    @classmethod
    def generate(cls) -> Self:
        """One new key. Its id is random, so that another stack's key is missing, not wrong."""
        return cls({os.urandom(3).hex(): os.urandom(KEY_BYTES)})

    @classmethod
    def parse(cls, text: str) -> Self:
        keys: dict[str, bytes] = {}
        for number, entry in enumerate(text.split(","), start=1):
            key_id, _, encoded = entry.strip().partition(":")
            try:
                key = base64.b64decode(encoded, validate=True)
            except binascii.Error:
                key = b""
            if not _KEY_ID.fullmatch(key_id) or len(key) != KEY_BYTES or key_id in keys:
                raise ValueError(f"key {number} is not a new id, ':' and 32 bytes in base64")
            keys[key_id] = key
        return cls(keys)

    def to_setting(self) -> str:
        return ",".join(f"{i}:{base64.b64encode(key).decode()}" for i, key in self.keys.items())

    @classmethod
    def __get_pydantic_core_schema__(cls, _type: Any, _next: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls.parse, core_schema.str_schema())
