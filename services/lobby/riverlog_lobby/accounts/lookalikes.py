"""What a name looks like, by Unicode's confusables (UTS #39), and which names look like staff's.

Two names with one skeleton can pass for each other. Skeletons are stored, so a change here or in
the library's data needs a migration that sets `players.name_skeleton` to null.
"""

import re
import unicodedata

from confusable_homoglyphs.utils import load

STAFF_STEMS = ("admin", "auditor", "cashier", "moderator", "operator", "riverlog", "support")
"""No word of a name may begin with one of these, whatever accents it has."""
STAFF_WORDS = (
    *STAFF_STEMS,
    *("administrator", "staff", "quản trị", "quản trị viên", "quan tri vien"),
    *("hỗ trợ", "kiểm toán", "quản lý"),
)
"""Thu ngân, a cashier, is left out: it is also a common name."""

_LEFT_TO_RIGHT = "\u200e"
"""The library's data has this mark around each right-to-left character."""


def _prototypes() -> dict[int, str]:
    """For `str.translate`: each character to the one text that stands for all that look like it.

    Unicode maps characters to prototypes, and the library lists each pair both ways round. A
    prototype is the side with the more partners; of a lone pair, either will do.
    """
    # Importing the library's `confusables` would keep all its data in memory for good.
    partners = {
        text.replace(_LEFT_TO_RIGHT, ""): [each["c"].replace(_LEFT_TO_RIGHT, "") for each in alike]
        for text, alike in load("confusables.json").items()
    }

    def rank(text: str) -> tuple[int, int, int]:
        return len(partners[text]), len(text), -ord(text[0])

    prototypes = {
        ord(text): max(text, *alike, key=rank) for text, alike in partners.items() if len(text) == 1
    }
    # Case is ignored, and a capital I looks like an l.
    return prototypes | {ord("i"): "l"}


_PROTOTYPES = _prototypes()


def skeleton_of(name: str) -> str:
    # Shapes come first, as a Cyrillic capital may look Latin while its small letter does not.
    text = unicodedata.normalize("NFD", name)
    for _ in range(3):
        text = unicodedata.normalize("NFKD", text.translate(_PROTOTYPES).casefold())
    return " ".join(unicodedata.normalize("NFD", text.translate(_PROTOTYPES)).split())


def _words(text: str) -> list[str]:
    letters = (c if unicodedata.category(c)[0] in "LM" else " " for c in skeleton_of(text))
    return "".join(letters).split()


_STAFF_SKELETONS = ["".join(_words(word)) for word in STAFF_WORDS]
_STEM_SKELETONS = tuple(map(skeleton_of, STAFF_STEMS))


def passes_for_staff(name: str) -> bool:
    """Whether a word begins with one of `STAFF_STEMS`, or a run of them spells a staff word."""
    # A digit or a bar may stand for a letter, or part two words; so may a capital.
    parted = re.sub(r"[\d|]|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    if any(word.startswith(_STEM_SKELETONS) for word in _words(bare)):
        return True
    for words in (_words(name), _words(name.rstrip("0123456789")), _words(parted)):
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if "".join(words[start:end]) in _STAFF_SKELETONS:
                    return True
    return False
