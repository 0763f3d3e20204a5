"""The stretch of time that a report covers, and its days."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from riverlog.errors import invalid
from riverlog.v1 import reports_pb2 as pb

MAX_DAYS = 3_660

_EPOCH = datetime.fromtimestamp(0, UTC)


def _ms_of(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


class Period(NamedTuple):
    from_ms: int
    to_ms: int
    zone: ZoneInfo

    def days(self) -> dict[int, date]:
        """By when each begins. Where clocks change, a day is not 24 hours."""
        first, last = (
            datetime.fromtimestamp(ms // 1000, self.zone).date()
            for ms in (self.from_ms, self.to_ms)
        )
        if (count := (last - first).days + 1) > MAX_DAYS:
            raise invalid("period", f"A report covers at most {MAX_DAYS:,} days.", MAX_DAYS)
        days = (first + timedelta(number) for number in range(count))
        return {_ms_of(datetime.combine(day, time(), self.zone)): day for day in days}


def read_period(asked: pb.Period, usual_zone: ZoneInfo, now_ms: int) -> Period:
    """It never goes beyond now."""
    zone = usual_zone
    if name := asked.time_zone.strip():
        try:
            zone = ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            message = "There is no such time zone; give one such as UTC or Asia/Ho_Chi_Minh."
            raise invalid("period.time_zone", message) from None
    from_ms = _read_time(asked.from_time, zone, "period.from_time", 0)
    to_ms = _read_time(asked.to_time, zone, "period.to_time", max(now_ms, from_ms + 1))
    if to_ms <= from_ms:
        raise invalid(
            "period.to_time", "A period must end after it starts; its end is not included."
        )
    return Period(min(max(from_ms, 0), now_ms), min(max(to_ms, 0), now_ms), zone)


def _read_time(text: str, zone: ZoneInfo, field: str, default_ms: int) -> int:
    if not text.strip():
        return default_ms
    try:
        moment = datetime.fromisoformat(text.strip())
        return _ms_of(moment.replace(tzinfo=moment.tzinfo or zone))
    except (ValueError, OverflowError):
        raise invalid(field, "Give a time such as 2026-03-01 or 2026-03-01T20:30+07:00.") from None
