"""A plan as an operator writes and saves it."""

import pytest

from riverlog.v1.game_pb2 import GAME_HOLDEM, GAME_OMAHA, MIN_RAISE_DOUBLE
from riverlog.v1.tournament_pb2 import Level, Pace, TournamentPlan
from riverlog_cli.commands.admin.tournament_plans import MAX_FILE_BYTES, key_for, plan_of
from riverlog_cli.errors import CannotRun
from tests.harness.manual import blocks

[SAMPLE] = blocks("admin.md", "The plan", "toml")
LEAST = 'name = "A"\nbuy_in = 1\n'
LEVEL = '[[levels]]\nsmall_blind = 1\nbig_blind = 2\nlength = "1m"\n'
MARCH_7_MS = 1_804_424_400_000


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "plan.toml").write_bytes(text.encode(encoding, "replace"))
        return plan_of(tmp_path / "plan.toml", options)

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_manuals_plan_is_the_same_however_it_is_saved(read, encoding, line_end):
    plan = read(SAMPLE.replace("\n", line_end), encoding, starts="2027-03-07T13:00")
    assert plan == TournamentPlan(
        name="Chủ nhật",
        buy_in=20_000,
        fee=2_000,
        starts_ms=MARCH_7_MS,
        repeat_ms=604_800_000,
        game=GAME_HOLDEM,
        min_raise=MIN_RAISE_DOUBLE,
        late_entry_levels=2,
        prizes_bp=[5_000, 2_750, 2_250],
        starting_stack=5_000,
        levels=[
            Level(small_blind=25, big_blind=50, length_ms=600_000),
            Level(small_blind=50, big_blind=100, ante=100, length_ms=600_000, break_ms=300_000),
            Level(small_blind=100, big_blind=200, ante=200, length_ms=480_000),
        ],
        pace=Pace(turn_ms=20_000),
    )


@pytest.mark.parametrize(
    "time", ["2027-03-07T20:00:00+07:00", "2027-03-07 13:00:00", '"2027-03-07T13:00Z"']
)
def test_a_start_is_in_utc_unless_it_has_an_offset(read, time):
    assert read(f"{LEAST}starts = {time}").starts_ms == MARCH_7_MS


def test_options_take_the_place_of_keys_and_a_pause_of_nothing_is_sent(read):
    text = f'{LEAST}fee = 5\nentries = 9\n[pace]\nhand_pause = "0s"'
    plan = read(text, fee=0, entries=None, game="Omaha", prizes=["66.67%", " 33.33"])
    assert (plan.fee, plan.max_entries, plan.game) == (0, 9, GAME_OMAHA)
    assert (plan.prizes_bp, plan.pace) == ([6_667, 3_333], Pace(hand_pause_ms=0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "name: it is missing.\nbuy_in: it is missing."),
        (f"{LEAST}guarantie = 5", "'guarantie' is not a key of a plan. Is guarantee meant?"),
        (f"{LEAST}{LEVEL}fee = 5", "Put fee above the first heading"),
        (f'{LEAST}fee = "5"', "fee: input should be a valid integer."),
        (f"{LEAST}fee = 1.000", "fee: input should be a valid integer."),
        (f"{LEAST}seats = true", "seats: input should be a valid integer."),
        (f"{LEAST}entries = {2**32}", "entries: input should be less than"),
        (f"{LEAST}repeat = 7", "repeat: give a length of time"),
        (f'{LEAST}starts = "01/02/2027"', "starts: give a time"),
        (f"{LEAST}starts = 20:00:00", "starts: give a time"),
        (f"{LEAST}prizes = [50, 49.999]", "prize 2: give a percentage"),
        (f"{LEAST}prizes = [0.5, 0.5]", "prizes: they add up to 1%, not 100%."),
        (f"{LEAST}levels = [5]", "level 1: give a table"),
        (f"{LEAST}{LEVEL}{LEVEL}ante = -1", "ante of level 2: input should be greater"),
        (f'{LEAST}{LEVEL}break = "99d"', "break of level 1: this is far too long."),
        (f"{LEAST}[pace]\nturn = 20", "pace.turn: give a length of time"),
        (f"{LEAST}fee = 1,000", "is not valid TOML: Expected newline"),
        pytest.param("a = " + "[" * 5_000, "is not valid TOML", id="deep"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "is over 262,144 bytes", id="large"),
    ],
)
def test_a_fault_names_its_key(read, text, cause):
    with pytest.raises(CannotRun) as refusal:
        read(text)
    assert cause in str(refusal.value)


def test_no_break_spaces_are_spaces(read):
    assert read(LEAST.replace(" ", "\xa0")) == read(LEAST)


def test_an_old_code_page_may_spoil_a_comment_but_not_the_name(read):
    assert read(f"# café\n{LEAST}", "cp1252").name == "A"
    with pytest.raises(CannotRun, match=r"name: .* UTF-8"):
        read('name = "café"\nbuy_in = 1', "cp1252")


def test_the_servers_fields_are_named_as_the_operator_wrote_them():
    fields = ["plan.max_entries", "plan.levels[2].length_ms", "plan.pace.turn_ms", "why"]
    assert list(map(key_for, fields)) == ["entries", "length of level 3", "pace.turn", "why"]
