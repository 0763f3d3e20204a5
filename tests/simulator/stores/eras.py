"""Eras on a `MemoryDatabase`: the SQL of the table service's 0003_eras.sql, step by step.

Call these inside a transaction. `latest_restore`, `report_loss` and `require_instance` stand in for
`riverlog_runtime.postgres.restores`.
"""

from typing import NamedTuple

from riverlog.errors import unavailable
from riverlog.v1 import game_pb2 as game
from riverlog_runtime.postgres.restores import Restore

_LOST_COMMITS = "lost commits"
_UNSERVED_MS = 5 * 60_000
_NOTE_INTERVAL_MS = 200
_SERVED_TO_THE_END_MS = 5_000
_TESTIMONY_MS = 15_000
_JUST_BEGUN_MS = 60_000


class Serving(NamedTuple):
    origin: str = "first"
    timeline: int = 1
    served_ms: int | None = None
    synchronous: bool = False
    unserved_ms: range = range(0)


class EraRow(NamedTuple):
    number: int = 0
    id: str = "00000000-0000-4000-8000-000000000000"
    began_ms: int = 0
    doubt: int = game.DOUBT_UNSPECIFIED
    served_ms: int = 0
    witnesses: tuple[str, ...] = ()
    synchronous: bool = False
    testified: tuple[str, ...] = ()
    lost: bool | None = False


# What the migration inserts is a default here, so that no going back in time can undo it.
_MIGRATED, _FIRST_ERA = Serving(), EraRow()


def replicas(database):
    """The table service's `Replica` rows, by replica id."""
    return database.table("table.replicas")


def all_eras(database):
    """Oldest first, so that an era's number is its index."""
    return [_FIRST_ERA, *database.table("table.eras").values()]


def latest_restore(database):
    was, eras = _serving(database), all_eras(database)
    return Restore(
        next((era.id for era in reversed(eras) if era.lost), ""),
        not _is_served_here(database, was) or any(era.lost is None for era in eras),
    )


def report_loss(database):
    was, latest = _serving(database), all_eras(database)[-1]
    just_begun = latest.number > 0 and latest.began_ms > database.now_ms() - _JUST_BEGUN_MS
    if _is_served_here(database, was) and just_begun:
        _save_era(database, latest._replace(lost=True))
    else:
        _save_serving(database, was._replace(origin=_LOST_COMMITS))


def report_loss_since(database, number):
    later = all_eras(database)[number + 1 :]
    for era in later:
        _save_era(database, era._replace(lost=True))
    if not later:
        _save_serving(database, _serving(database)._replace(origin=_LOST_COMMITS))


def require_instance(database, instance):
    if database.instance != instance:
        raise unavailable("The database that holds this event")


def mark_lost(database, era_id):
    for era in all_eras(database)[1:]:
        if era.id == era_id:
            _save_era(database, era._replace(lost=True))


def serve(database, witness, seen_era, seen_ms):
    """Return the latest era, and until when the database is known to have been served."""
    now, was = database.now_ms(), _serving(database)
    if sign := _sign_of_going_back(database, was, seen_ms):
        _begin_era(database, was, *sign)
    restarted = was.served_ms is not None and was.served_ms < database.started_ms
    if sign or restarted or was.served_ms is None or was.served_ms < now - _NOTE_INTERVAL_MS:
        unserved = range(was.served_ms + 1, now) if restarted else was.unserved_ms
        here = database.origin, database.timeline, max(was.served_ms or now, now)
        _save_serving(
            database, Serving(*here, database.synchronous, range(0) if sign else unserved)
        )
    if seen_era:
        _testify(database, witness, seen_era, seen_ms)
    for era in all_eras(database):
        if era.lost is None and era.began_ms < now - _TESTIMONY_MS:
            _save_era(database, era._replace(lost=True))
    return all_eras(database)[-1], _serving(database).served_ms


def _sign_of_going_back(database, was, seen_ms):
    """The new era's doubt, and whether commits are lost; or None."""
    now = database.now_ms()
    if was.served_ms is None:
        return None
    if was.origin == _LOST_COMMITS:
        return game.DOUBT_COMMITS_LOST, True
    if was.origin != database.origin:
        return game.DOUBT_OTHER_DATABASE, True
    if was.timeline != database.timeline:
        return game.DOUBT_OTHER_DATABASE, None
    if seen_ms is not None and (seen_ms > was.served_ms or seen_ms in was.unserved_ms):
        return game.DOUBT_COMMITS_LOST, True
    if was.served_ms < now - _UNSERVED_MS and not any(
        replica.expires_ms > now for replica in replicas(database).values()
    ):
        return game.DOUBT_LONG_STOP, False
    return None


def _begin_era(database, was, doubt, lost):
    known = replicas(database).values() if was.origin == database.origin else ()
    era = EraRow(
        number=len(all_eras(database)),
        id=database.new_uuid(),
        began_ms=database.now_ms(),
        doubt=doubt,
        served_ms=was.served_ms,
        witnesses=tuple(replica.address for replica in known),
        synchronous=was.synchronous,
        lost=lost,
    )
    _save_era(database, era)


def _testify(database, witness, seen_era, seen_ms):
    eras = all_eras(database)
    latest = eras[-1]
    if latest.id == seen_era or latest.lost:
        return
    seen = next((era for era in eras if era.id == seen_era), None)
    if seen is not None and seen.number + 1 != latest.number:
        return
    testified = (*latest.testified, witness)
    if seen is None or seen_ms > latest.served_ms:
        _save_era(database, latest._replace(testified=testified, lost=True))
    elif latest.lost is None and seen_ms > latest.served_ms - _SERVED_TO_THE_END_MS:
        whole = latest.synchronous or all(address in testified for address in latest.witnesses)
        _save_era(database, latest._replace(testified=testified, lost=False if whole else None))


def _is_served_here(database, serving):
    return (serving.origin, serving.timeline) == (database.origin, database.timeline)


def _serving(database):
    return database.table("table.serving").get("only", _MIGRATED)


def _save_serving(database, serving):
    database.table("table.serving")["only"] = serving


def _save_era(database, era):
    database.table("table.eras")[era.number] = era
