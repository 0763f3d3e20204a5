"""The encoding of a file whose syntax is ASCII, such as a hand history, told from its start."""

import re

import charset_normalizer

SAMPLE_BYTES = 1024

_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_be"]
_BEYOND_ASCII = re.compile(rb"\A(\xff\xfe|\xfe\xff)|[\x80-\xff]")


def encoding_of(head: bytes) -> str:
    """A legacy code page counts as UTF-8: decode with errors="replace", and only names suffer.

    Raises `UnicodeError` if no encoding fits.
    """
    # Given accents, or a character cut in two, the detector takes short UTF-8 for UTF-16. So it
    # gets whole code units, with nothing beyond ASCII but a byte-order mark.
    whole = head[: min(len(head), SAMPLE_BYTES) // 4 * 4]
    sample = _BEYOND_ASCII.sub(lambda found: found[1] or b"x", whole)
    # The usual threshold turns down text that is mostly punctuation.
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=_CANDIDATES, threshold=100, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError("its encoding cannot be told: save it as UTF-8")
    return match.encoding
