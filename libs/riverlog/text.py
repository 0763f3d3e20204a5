"""Users' text: names, chat and notes. One check serves them all."""

import unicodedata

import regex

from riverlog.errors import invalid

MAX_WHY = 200

# Controls, surrogates, private use, line and paragraph separators, and invisible formatting
# (which can hide text or reverse what follows it).
_FORBIDDEN_CATEGORIES = {"Cc", "Cs", "Co", "Zl", "Zp", "Cf"}
# Letters and symbols that draw nothing.
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800"
# One composed character is typed as four code points at most. The rest is room for spaces.
_TYPED_PER_CHARACTER = 6

# The invisible characters that writing needs, where it needs them. None reorders letters, and no
# run of them is long enough to carry a message.
_NEEDED = regex.compile(
    r"""
    # The flags of England, Scotland and Wales. Other tags draw nothing, and can spell anything.
    (?<= \U0001F3F4 ) \U000E0067\U000E0062
        (?: \U000E0065\U000E006E\U000E0067 | \U000E0073\U000E0063\U000E0074
          | \U000E0077\U000E006C\U000E0073 ) \U000E007F
    # One selector for a character's form, as in emoji, keycaps and ideographs.
    | (?<= [^\p{Default_Ignorable_Code_Point}\s] ) \p{Variation_Selector}
    # Joiners, marks of direction and Mongolian's vowel separator, up to three in a row.
    | (?<! \p{Default_Ignorable_Code_Point}{3} ) [\u200c\u200d\u034f\u200e\u200f\u061c\u180e]
    # The break between words, in scripts such as Thai and Khmer that put no space there.
    | (?<= \p{Line_Break=Complex_Context} ) \u200b
    # Signs such as Arabic's end of a verse, which count as formatting and yet are drawn.
    | \p{Prepended_Concatenation_Mark}
    """,
    regex.VERBOSE,
)
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Pictographs are reserved in advance, so this knows emoji that are newer than Python.
_PICTOGRAPH = regex.compile(r"\p{Extended_Pictographic}")


def clean_text(text: str, field: str, what: str, most: int, *, joiner: bool = False) -> str:
    """Return the text in composed form with its spaces folded, or refuse it.

    `what` starts the refusal's sentence ("A name"), and `most` counts composed characters.
    `joiner` is for running text: it allows the joiners and other invisible characters that some
    languages and emoji need. Names go without.
    """
    too_long = invalid(field, f"{what} can have at most {most} characters.", most)
    # Composing a run of accents takes time in the square of its length.
    if len(text) > most * _TYPED_PER_CHARACTER:
        raise too_long
    composed = unicodedata.normalize("NFC", text)
    for character in _NEEDED.sub("", composed) if joiner else composed:
        forbidden = unicodedata.category(character) in _FORBIDDEN_CATEGORIES or character in _BLANKS
        if forbidden or (joiner and _INVISIBLE.match(character)):
            code = f"U+{ord(character):04X}"
            raise invalid(field, f"{what} cannot hold the control or invisible character {code}.")
    cleaned = " ".join(composed.split())
    blank = all(unicodedata.category(character)[0] in "MZC" for character in cleaned)
    if blank and not (joiner and _PICTOGRAPH.search(cleaned)):
        raise invalid(field, f"{what} cannot be empty.")
    if len(cleaned) > most:
        raise too_long
    return cleaned


def read_why(why: str) -> str:
    """The reason that staff give for an act."""
    return clean_text(why, "why", "The reason", MAX_WHY)
