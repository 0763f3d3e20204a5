"""Players' names: the form that is shown, the key to sign in by, and who may take which."""

import asyncio
import re
import unicodedata
from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.text import clean_text
from riverlog.v1 import errors_pb2
from riverlog_lobby.accounts.lookalikes import passes_for_staff, skeleton_of
from riverlog_lobby.accounts.store import AccountConnection, AccountStore

MAX_NAME = 24

_SKELETONS_AT_ONCE = 1_000
_RETRY_S = 0.5
# Marks that draw nothing: the grapheme joiner, Khmer's inherent vowels and variation selectors.
_UNSEEN_MARKS = re.compile("[\u034f\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


class Name(NamedTuple):
    shown: str
    key: str

    @property
    def skeleton(self) -> str:
        return skeleton_of(_seen(self.shown))

    @property
    def reserved(self) -> bool:
        return passes_for_staff(_seen(self.shown))


def read_name(text: str, field: str = "name") -> Name:
    shown = clean_text(text, field, "A name", MAX_NAME)
    key = unicodedata.normalize("NFD", _seen(shown))
    # Unicode's compatibility caseless match takes two rounds: each step can undo the other.
    for _ in range(2):
        key = unicodedata.normalize("NFKD", key.casefold())
    return Name(shown, " ".join(key.split()))


def read_players_name(text: str) -> Name:
    """A new name for somebody who is not staff."""
    name = read_name(text)
    if name.reserved:
        raise name_taken("That name could pass for one of the staff's.")
    return name


def name_taken(message: str = "Another account has that name.") -> Refusal:
    return Refusal(errors_pb2.REASON_NAME_TAKEN, message, field="name")


async def refuse_lookalike(connection: AccountConnection, name: Name) -> None:
    """The skeleton stays locked until the commit, so of two racing look-alikes one is refused.

    Call `fill_in_skeletons` first.
    """
    keys = await connection.lock_skeleton(name.skeleton)
    if name.key in keys:
        raise name_taken()
    if keys:
        raise name_taken("Another account has a name that looks the same.")


async def fill_in_skeletons(store: AccountStore) -> None:
    """For the names that were registered without one."""
    while names := await store.names_without_skeleton(_SKELETONS_AT_ONCE):
        await store.set_skeletons({i: skeleton_of(_seen(name)) for i, name in names.items()})


async def fill_in_skeletons_early(store: AccountStore) -> None:
    """So that the first to sign up after an upgrade need not wait for it."""
    while True:
        try:
            return await fill_in_skeletons(store)
        except Refusal:
            await asyncio.sleep(_RETRY_S)


def _seen(text: str) -> str:
    return _UNSEEN_MARKS.sub("", text)
