"""Which invisible characters a line of chat may hold, and a name may not."""

import pytest

from riverlog.errors import Refusal
from riverlog.text import clean_text

BLACK_FLAG = "\U0001f3f4"


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in f"{text}\x7f")


def chat(text):
    return clean_text(text, "text", "A line", 200, joiner=True)


ORDINARY = {
    "Persian": "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
    "Persian, typed carelessly": "\u0645\u06cc\u200c\u200c \u200c\u0631\u0648\u0645",
    "a Devanagari half form": "\u0915\u094d\u200d\u0937",
    "a Malayalam word that ends in a joiner": "\u0d05\u0d35\u0d28\u0d4d\u200d",
    "Hebrew with marks of direction": "\u200f\u05e9\u05dc\u05d5\u05dd AK!\u200e",
    "Arabic with its letter mark": "\u0631\u0642\u0645 \u061c1-2",
    "Arabic with a number sign": "\u0631\u0642\u0645 \u0600\u0661\u0662",
    "Khmer words": "\u179f\u17bd\u179f\u17d2\u178f\u17b8\u200b\u1794\u1784",
    "Mongolian": "\u182c\u1820\u1837\u180e\u1820\u180b",
    "a family": "👨\u200d👩\u200d👧\u200d👦",
    "a rainbow flag": "\U0001f3f3\ufe0f\u200d🌈",
    "a runner with a skin tone": "🏃\U0001f3fd\u200d♀\ufe0f",
    **{code: BLACK_FLAG + tags(code) for code in ("gbeng", "gbsct", "gbwls")},
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_text_is_kept_as_it_is_in_chat_and_refused_in_a_name(text):
    assert chat(text) == text
    with pytest.raises(Refusal, match="invisible"):
        clean_text(text, "name", "A name", 200)


@pytest.mark.parametrize(
    "text", ["1\ufe0f\u20e3", "♠\ufe0e ♥\ufe0f", "葛\U000e0100", "🇻🇳", "\U0001fa77", "\U0001fae9"]
)
def test_keycaps_selectors_and_new_emoji_are_chat(text):
    assert chat(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *(f"a{unseen}b" for unseen in "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"),
        *(f"a{unseen}b" for unseen in "\0\n\x1b\u200b\u2060\ufeff\u3164\u2800\ufff9\U000e0080"),
        f"a{tags('gbsct')}",
        BLACK_FLAG + tags("fold"),
        BLACK_FLAG + tags("gbsct") * 2,
        "😀\ufe01\U000e0142",
        "a \ufe0f",
        "a" + "\u200c\u200d" * 2,
    ],
    ids=ascii,
)
def test_what_hides_or_reverses_text_is_refused(text):
    with pytest.raises(Refusal, match="invisible character U"):
        chat(text)


@pytest.mark.parametrize("text", ["\u200c", " \u200d \u200f"], ids=ascii)
def test_joiners_alone_are_no_line(text):
    with pytest.raises(Refusal, match="empty"):
        chat(text)
