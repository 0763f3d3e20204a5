"""From a file to a verdict for each of its hands. Its contents tell its format, not its name."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from riverlog.history.lines import MAX_HAND_CHARS, Chunks, read_text
from riverlog.history.ohh import hands as ohh
from riverlog.history.ohh.objects import HAND_START, skip_filler
from riverlog.history.phh import hands as phh
from riverlog.history.verdict import Status, Unreadable, Verdict
from riverlog.holdem import MinRaise

_Judge = Callable[[Iterable[str], MinRaise], Iterator[Verdict]]


def judge_history(
    contents: bytes | str | Chunks, *, min_raise: MinRaise = MinRaise.STANDARD
) -> Iterator[Verdict]:
    """Judge each hand of one file, given whole or in chunks, as soon as it has been read.

    Bad input never raises: it is a verdict too, and there is always at least one.
    `min_raise` applies to hands that have no `_min_raise` field.
    """
    return _judge(_judge_either_format, contents, min_raise)


def judge_phh(
    contents: bytes | str | Chunks, *, min_raise: MinRaise = MinRaise.STANDARD
) -> Iterator[Verdict]:
    """`judge_history`, for a file that must be PHH."""
    return _judge(phh.judge_hands, contents, min_raise)


def looks_like_history(head: bytes) -> bool:
    """Whether a file that starts like this is meant as a hand history, whatever it is called."""
    try:
        text = "".join(read_text([head]))
    except Unreadable:
        return False
    return bool(HAND_START.match(text, skip_filler(text))) or phh.has_a_hand(text)


def _judge(judge: _Judge, contents: bytes | str | Chunks, min_raise: MinRaise) -> Iterator[Verdict]:
    chunks: Chunks = (contents,) if isinstance(contents, bytes | str) else contents
    is_empty = True
    try:
        for verdict in judge(read_text(chunks), min_raise):
            is_empty = False
            yield verdict
        if is_empty:
            raise Unreadable("the input holds no hand")
    except Unreadable as error:
        yield Verdict(status=Status.UNREADABLE, error=str(error))


def _judge_either_format(texts: Iterable[str], min_raise: MinRaise) -> Iterator[Verdict]:
    head, rest = "", iter(texts)
    for text in rest:
        head += text
        if skip_filler(head) < len(head) or len(head) > MAX_HAND_CHARS:
            break
    is_json = head.startswith("{", skip_filler(head)) or (
        HAND_START.search(head) and not phh.has_a_hand(head)
    )
    judge = ohh.judge_hands if is_json else phh.judge_hands
    return judge(chain([head], rest), min_raise)
