"""The card room's clocks, as the services that open tables read them from their settings."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_DAY_MS = 24 * 60 * 60 * 1000
_Pause = Annotated[int, Field(ge=0, le=_DAY_MS)]
_Clock = Annotated[int, Field(ge=1, le=_DAY_MS)]


class TimingSettings(BaseModel):
    """The fields of the `Timing` message, with the house rules as defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    turn_ms: _Clock = 15_000
    time_bank_ms: _Pause = 30_000
    time_bank_refill_ms: _Pause = 1_000
    hand_pause_ms: _Pause = 3_000
    street_pause_ms: _Pause = 1_000
    top_up_answer_ms: _Clock = 5_000
    top_up_hold_ms: _Clock = 30_000
    sit_out_ms: _Clock = 300_000
    return_ms: _Pause = 1_800_000
    seat_offer_ms: _Clock = 20_000
    idle_ms: _Clock = 300_000
