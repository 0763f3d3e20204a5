import codecs
import gzip
import random
from itertools import repeat

import pytest

from riverlog.encoding import SAMPLE_BYTES
from riverlog.history import Status, judge_phh, lines
from riverlog.history.lines import MAX_HAND_CHARS
from tests.history.writing import phh, phhs

HAND = phh(players="['Nguyễn', 'José', 'Bob']")
FILE = phhs(HAND, phh(min_bet="?"), HAND)


def outcomes(contents):
    return [(verdict.hand, verdict.status.value) for verdict in judge_phh(contents)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("chunk_size", [1, 7, 9999])
def test_a_file_reads_the_same_however_it_was_saved_and_cut(newline, encoding, chunk_size):
    data = FILE.replace("\n", newline).encode(encoding, "replace")
    chunks = (data[start : start + chunk_size] for start in range(0, len(data), chunk_size))
    assert list(judge_phh(chunks)) == list(judge_phh(FILE))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1258"]
)
@pytest.mark.parametrize(
    "title", ["Ván của Nguyễn Thị Hường ở Đà Nẵng, 50.000₫", "ễ" * 40, "#" * 78]
)
def test_a_title_does_not_mislead_the_reader_about_the_encoding(encoding, title):
    assert outcomes(f"# {title}\n{HAND}".encode(encoding, "replace")) == [(1, "ok")]


@pytest.mark.parametrize("padding", range(3))
def test_utf_8_keeps_its_accents_wherever_the_sample_ends(padding):
    text = f"#{' ' * padding}{'ễ' * SAMPLE_BYTES}\n['Đặng']\n{HAND}"
    assert outcomes(text.encode()) == [("Đặng", "ok")]


def test_a_syntax_error_is_placed_by_the_files_own_lines():
    broken = list(judge_phh(FILE))[1]
    assert (broken.hand, broken.line) == (2, 10)
    assert "at line 14, column 11, in 'min_bet = ?'" in broken.error


@pytest.mark.parametrize(
    ("text", "hands"),
    [
        (HAND.rstrip(), [1]),
        (f"```toml\n{HAND.replace(' = ', chr(0xA0) + '= ')}```\n", [1]),
        (f"{HAND}[_notes]\nvenue = 'home'\n", [1]),
        (f"# Friday\ntitle = 'x'\n [ 7 ] # late\n{HAND}['last one']\n{HAND}", [7, "last one"]),
        (f"[1]\n{HAND}[1._notes]\na = 1\n[[1._list]]\n[2]\n{HAND}[_about]\nb = 2", [1, 2]),
        (f"[1]\n{HAND}\x1a\n\ufeff[1]\n{HAND}", [1, 1]),
        (phhs(phh(_note='"""\n[5]\n\\"""\n"""'), phh(_note="'''\n[6]\n'''")), [1, 2]),
        (phhs(phh(_nested="[\n[5]\n]"), phh(_note='\'[\' # """ [')), [1, 2]),
        (phhs(phh(_unused="[nan, 1e99999999999999999999]")), [1]),
    ],
)
def test_hands_are_found_in_any_layout(text, hands):
    assert outcomes(text) == [(hand, "ok") for hand in hands]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("_a = [1, 2", "not TOML"),
        ('_a = ["x]', "not TOML"),
        ('_a = """never closed', "not TOML"),
        ("_a = 1]]", "not TOML"),
        ("\0", "not TOML"),
        ("_a = " + "[" * 50_000 + "]" * 50_000, "too deeply"),
        ("_a = " + "{a=" * 50_000, "too deeply"),
        ("a." * 100_000 + "a = 1", "more than 16 parts"),
        ("[2" + ".'a'" * 50_000 + "]", "more than 16 parts"),
        (f"_a = '{'x' * 3 * MAX_HAND_CHARS}'", "too large"),
        ("# note\n" * (MAX_HAND_CHARS // 6), "too large"),
    ],
    ids=lambda value: ascii(value[:20]),
)
@pytest.mark.parametrize("padding", [0, MAX_HAND_CHARS // 3])
def test_one_bad_hand_does_not_stop_the_rest(fault, cause, padding):
    good = phh(_padding=f"'{'x' * padding}'")
    verdicts = list(judge_phh(phhs(good, HAND + fault, good, good, good, good)))
    assert [verdict.hand for verdict in verdicts] == [1, 2, 3, 4, 5, 6]
    assert [verdict.hand for verdict in verdicts if verdict.status is not Status.OK] == [2]
    assert cause in verdicts[1].error


def test_a_broken_header_spoils_only_its_own_hand():
    text = phhs(HAND, HAND, HAND).replace("[2]", "[2")
    assert outcomes(text) == [(1, "ok"), (2, "unreadable"), (3, "ok")]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "holds no hand"),
        (b"# nothing\n\n", "holds no hand"),
        (b"name = 'some other TOML'", "holds no hand"),
        (b"PokerStars Hand #1", "line 1"),
        (gzip.compress(HAND.encode(), mtime=0), "compressed"),
        (repeat(b"\0" * 4096), "binary"),
        (codecs.BOM_UTF16_LE + HAND.encode("utf-16-be"), "byte order"),
    ],
)
def test_what_is_not_phh_gets_one_verdict(contents, cause):
    (verdict,) = judge_phh(contents)
    assert (verdict.status, verdict.hand) == (Status.UNREADABLE, None)
    assert cause in verdict.error


def test_endless_input_without_a_hand_is_given_up():
    first, last = judge_phh(repeat(b"x" * 4096))
    assert "too large" in first.error
    assert "the rest was not read" in last.error


def test_a_stream_is_cut_off_at_the_size_limit(monkeypatch):
    monkeypatch.setattr(lines, "MAX_INPUT_BYTES", 10_000)
    *hands, last = judge_phh(repeat(phhs(HAND)))
    assert {verdict.status for verdict in hands} == {Status.OK}
    assert "the input is larger than" in last.error


def test_a_hand_is_judged_as_soon_as_the_next_begins():
    chunks = iter([phhs(HAND), "[2]\n", HAND])
    assert next(judge_phh(chunks)).status is Status.OK
    assert list(chunks) == [HAND]


def test_any_damage_to_a_file_gives_verdicts_and_no_exception():
    chance = random.Random(1)
    actions = "d dh p1 ????, d dh p2 KsKh, d dh p3 Qs??, p3 cbr 50, p1 cc, p2 cc, p1 sm ????"
    actions += ", d db 2c7d8c, d db 3d, p3 sm QsQh, d db 4h, p2 sm"
    clean = phhs(phh(actions, starting_stacks=[20, 50, 99.5], _rake=1), HAND)
    scraps = [*"0123456789.-?#[]{}=,'\"\\\n ", "", "inf", '"""', "p1", "sm", "true", "e9"]
    statuses = set()
    for _ in range(3000):
        place = chance.randrange(len(clean))
        text = clean[:place] + chance.choice(scraps) + clean[place + chance.randint(0, 2) :]
        statuses.update(verdict.status for verdict in judge_phh(text))
    assert statuses >= {Status.OK, Status.ILLEGAL, Status.UNSUPPORTED, Status.UNREADABLE}
