"""Rooms, and the settings of the tables that may be opened in them."""

from riverlog.cardroom.options import plain_form
from riverlog.errors import Refusal, check_amount, invalid
from riverlog.text import clean_text
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import lobby_pb2 as pb
from riverlog_lobby.settings import (
    MAX_SEATS,
    MIN_BUY_IN_STAKES,
    MIN_SEATS,
    LobbySettings,
    RoomSettings,
)

MAX_TABLE_NAME = 40

_USUAL_BUY_IN_STAKES = 100
_UNLISTED = {"timing", "standing_tables"}


def check_buy_in(settings: game.TableSettings, buy_in: int) -> None:
    check_amount("buy_in", "A buy-in", buy_in, settings.min_buy_in, settings.max_buy_in)


def has_no_pauses(settings: game.TableSettings) -> bool:
    return not (settings.timing.hand_pause_ms or settings.timing.street_pause_ms)


class Rooms:
    def __init__(self, settings: LobbySettings) -> None:
        self._rooms = {room.room_id: room for room in settings.rooms}
        self._timing = settings.timing.model_dump()

    def listed(self) -> list[pb.Room]:
        return [
            pb.Room(min_buy_in_stakes=MIN_BUY_IN_STAKES, **room.model_dump(exclude=_UNLISTED))
            for room in self._rooms.values()
        ]

    def find(self, room_id: str, field: str = "room_id") -> RoomSettings:
        if room_id not in self._rooms:
            message = f"There is no such room; the rooms are {', '.join(self._rooms)}."
            raise Refusal(reasons.REASON_ROOM_NOT_FOUND, message, field=field)
        return self._rooms[room_id]

    def usual_table(
        self, room_id: str, stake: int, buy_in: int, options: game.TableOptions
    ) -> game.TableSettings:
        """The table that a quick seat opens. With no stake, it gets one that suits the buy-in."""
        stake = stake or _stake_for(self.find(room_id), buy_in)
        asked = pb.CreateTableRequest(room_id=room_id, stake=stake, buy_in=buy_in, options=options)
        return self.table(asked)

    def standing_tables(self) -> list[game.TableSettings]:
        """Without names."""
        return [
            self.table(
                pb.CreateTableRequest(
                    room_id=room.room_id,
                    stake=table.stake,
                    buy_in=table.stake * MIN_BUY_IN_STAKES,
                    seats=table.seats,
                    min_raise=game.MinRaise.Value(f"MIN_RAISE_{table.min_raise.upper()}"),
                    options=table.options(),
                )
            )
            for room in self._rooms.values()
            for table in room.standing_tables
        ]

    def table(self, asked: pb.CreateTableRequest) -> game.TableSettings:
        """The settings of the table asked for, or a refusal. Its name may still be empty."""
        room, options = self.find(asked.room_id), plain_form(asked.options)
        room.check_terms(asked.stake, options)
        _check_shape(asked)
        timing = game.Timing(**self._timing | room.timing.model_dump(exclude_unset=True))
        if asked.no_pauses:
            timing.hand_pause_ms = timing.street_pause_ms = 0
        settings = game.TableSettings(
            name=asked.name and clean_text(asked.name, "name", "A table's name", MAX_TABLE_NAME),
            room_id=room.room_id,
            stake=asked.stake,
            seats=asked.seats or MAX_SEATS,
            min_raise=asked.min_raise or game.MIN_RAISE_DOUBLE,
            min_buy_in=asked.stake * MIN_BUY_IN_STAKES,
            max_buy_in=asked.stake * room.max_buy_in_stakes,
            rake_bp=room.rake_bp,
            rake_cap=room.rake_cap,
            newcomers_wait=asked.newcomers_wait,
            private=asked.private,
            timing=timing,
            options=options if options.ByteSize() else None,
        )
        check_buy_in(settings, asked.buy_in)
        return settings

    def made_up_name(self, room_id: str, table_id: str) -> str:
        """Never the creator's name: a table's name is in the log, where nothing can be erased."""
        return f"{self.find(room_id).name} {table_id[:4].upper()}"


def _check_shape(asked: pb.CreateTableRequest) -> None:
    if asked.seats and not MIN_SEATS <= asked.seats <= MAX_SEATS:
        message = f"A table has {MIN_SEATS} to {MAX_SEATS} seats, not {asked.seats:,}."
        raise invalid("seats", message, MIN_SEATS if asked.seats < MIN_SEATS else MAX_SEATS)
    if asked.min_raise not in game.MinRaise.values():
        raise invalid("min_raise", f"There is no minimum-raise rule {asked.min_raise}.")


def _stake_for(room: RoomSettings, buy_in: int) -> int:
    """A round stake near a hundredth of the buy-in, or else the nearest that admits the buy-in."""
    usual = max(buy_in // _USUAL_BUY_IN_STAKES, 1)
    usual -= usual % 10 ** (len(str(usual)) - 1)
    stake = max(usual, -(-buy_in // room.max_buy_in_stakes))
    highest = buy_in // (2 * MIN_BUY_IN_STAKES) * 2
    return max(room.min_stake, min(stake + stake % 2, highest, room.max_stake))
