"""Which names look the same, and which look like staff's."""

import unicodedata

import pytest
from confusable_homoglyphs.confusables import confusables_data

from riverlog.client.bots.regulars import _NAMES
from riverlog.errors import Refusal
from riverlog_lobby.accounts.lookalikes import skeleton_of
from riverlog_lobby.accounts.names import read_name


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("An", "\u0410n"),
        ("Hoa", "\u041d\u041e\u0410"),
        ("Tuấn", "\u03a4u\u0430\u0302\u0301n"),
        ("Đức", "\u00d0ức"),
        ("Bill", "BiII"),
        ("Linh", "L\u0406NH"),
        ("Tom", "T0rn"),
        ("Nam", "\U0001d40d\U0001d41am"),
        ("Vy", "V\ufe0f\u0443"),
        ("lo", "\u05d5\u0647"),
    ],
)
def test_look_alikes_share_a_skeleton(name, twin):
    assert read_name(name).skeleton == read_name(twin).skeleton


def test_all_that_unicode_confuses_with_a_plain_letter_or_digit_gets_its_skeleton():
    pairs = [
        (plain, twin["c"].strip("\u200e"))
        for plain, twins in confusables_data.items()
        if plain.isascii() and plain.isalnum()
        for twin in twins
    ]
    assert len(pairs) > 1_000
    assert [pair for pair in pairs if skeleton_of(pair[0]) != skeleton_of(pair[1])] == []


def test_every_vietnamese_letter_and_tone_has_a_skeleton_of_its_own():
    tones = ("", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323")
    letters = [unicodedata.normalize("NFC", v + tone) for v in "aăâeêioôơuưy" for tone in tones]
    letters += "bcdđghkmnpqrstvx"
    assert len({skeleton_of(letter) for letter in letters}) == len(letters)
    assert all(skeleton_of(letter) == skeleton_of(letter.upper()) for letter in letters)


@pytest.mark.parametrize(
    "name",
    [
        *("Operator", "\u041eperator", "0PERATOR", "AUDlT\u041eR", "o p e r a t o r", "Admin1"),
        *("[Staff] An", "An (support)", "RiverlogHelp", "Adrnin 7", "Quản Trị Viên", "Ad\ufe0fmin"),
        *(
            "riverlogadmin",
            "Admins",
            "supportteam",
            "Ádmin",
            "QuảnTrịViên",
            "QuanTriVien",
            "Hỗ trợ",
        ),
    ],
)
def test_a_name_passes_for_staff(name):
    assert read_name(name).reserved


@pytest.mark.parametrize(
    "name", ["Badminton", "Stafford", "Quân Trí", "Cooperator", "Thu Ngân", "Ad Minh", *_NAMES]
)
def test_ordinary_names_and_the_bots_do_not(name):
    assert not read_name(name).reserved


def test_a_huge_name_is_refused_before_it_is_composed(monkeypatch):
    assert read_name(unicodedata.normalize("NFD", "ệᾂ" * 12)).shown == "ệᾂ" * 12
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="at most 24"):
        patch.delattr(unicodedata, "normalize")
        read_name("a" + "\u0301\u0323" * 4_000)
