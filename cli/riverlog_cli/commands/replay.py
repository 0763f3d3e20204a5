"""`riverlog replay`: find hand histories, stream them to the judge, and print what it says."""

import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from riverlog.history import Status, Verdict, judge_history
from riverlog.history.amounts import as_text
from riverlog.history.files import looks_like_history
from riverlog.history.lines import MAX_INPUT_BYTES, TOO_LARGE
from riverlog.holdem import MinRaise

_CHUNK_BYTES = 1 << 16
_COULD_NOT_RUN = 2
_EXIT_STATUS = {
    Status.OK: 0,
    Status.UNFINISHED: 0,
    Status.MISMATCH: 1,
    Status.ILLEGAL: 1,
    Status.UNSUPPORTED: _COULD_NOT_RUN,
    Status.UNREADABLE: _COULD_NOT_RUN,
}
_COLOUR_OF_EXIT_STATUS = ("green", "red", "yellow")


def replay(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files, folders of them, or - for stdin."),
    ],
    min_raise: Annotated[
        MinRaise, typer.Option(help="The minimum raise, for hands without a _min_raise field.")
    ] = MinRaise.STANDARD,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a hand.")] = False,
    data_dir: Annotated[
        Path | None, typer.Option(help="Not needed: replay uses no servers.", readable=False)
    ] = None,
) -> None:
    """Judge PHH and Open Hand History files with the engine that deals live hands.

    Exits 0 if all is well, 1 for an illegal action or a wrong result, and 2 for a hand that
    could not be judged.
    """
    counts: Counter[Status] = Counter()
    with _progress(enabled=not as_json) as show_progress:
        for path in paths:
            for file, verdict in _judge_path(path, min_raise):
                counts[verdict.status] += 1
                if as_json:
                    _print(_json_text(_json_fields(file, verdict)))
                elif _EXIT_STATUS[verdict.status]:
                    _print(_fault_line(file, verdict))
                show_progress(counts.total())
    if not as_json:
        _print(_summary(counts))
    raise typer.Exit(max(_EXIT_STATUS[status] for status in counts))


def _judge_path(path: str, min_raise: MinRaise) -> Iterator[tuple[str, Verdict]]:
    if path == "-" or not os.path.isdir(path):
        yield from ((path, verdict) for verdict in _judge_file(path, min_raise))
        return
    is_empty = True
    failures: list[OSError] = []
    for file in _histories_under(path, failures.append):
        is_empty = False
        yield from ((file, verdict) for verdict in _judge_file(file, min_raise))
    for failure in failures:
        yield failure.filename, _unreadable(f"cannot list the folder: {failure.strerror}")
    if is_empty and not failures:
        yield path, _unreadable("the folder holds no hand history")


def _histories_under(root: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    for folder, folders, names in os.walk(root, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(_is_history, files)


def _is_history(file: str) -> bool:
    is_named_so = file.lower().endswith((".phh", ".phhs", ".ohh"))
    try:
        if not stat.S_ISREG(os.stat(file).st_mode):
            return False  # Opening a pipe would wait for ever.
        with open(file, "rb") as stream:
            return is_named_so or looks_like_history(stream.read(_CHUNK_BYTES))
    except OSError:
        return is_named_so


def _judge_file(file: str, min_raise: MinRaise) -> Iterator[Verdict]:
    try:
        with open(0 if file == "-" else file, "rb", buffering=0, closefd=file != "-") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_INPUT_BYTES:
                yield _unreadable(TOO_LARGE)
                return
            chunks = iter(partial(os.read, stream.fileno(), _CHUNK_BYTES), b"")
            yield from judge_history(chunks, min_raise=min_raise)
    except OSError as error:
        yield _unreadable(f"cannot read the file: {error.strerror}")


def _unreadable(error: str) -> Verdict:
    return Verdict(status=Status.UNREADABLE, error=error)


def _json_fields(file: str, verdict: Verdict) -> dict[str, object]:
    fields: dict[str, object] = {"file": file, "hand": verdict.hand, "status": verdict.status.value}
    match verdict.status:
        case Status.OK | Status.MISMATCH:
            return fields | {"finishing_stacks": verdict.finishing_stacks}
        case Status.UNFINISHED:
            return fields | {"to_act": verdict.to_act and verdict.to_act._asdict()}
        case Status.ILLEGAL:
            return fields | {"action_index": verdict.action_index, "error": verdict.error}
        case _:
            return fields | {"error": verdict.error}


def _json_text(value: object) -> str:
    """As `json.dumps`, which could write a decimal amount only by rounding it to a float."""
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_json_text(v)}' for key, v in value.items()) + "}"
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_json_text, value)) + "]"
    return as_text(value) if isinstance(value, Decimal | int) else json.dumps(value)


def _fault_line(file: str, verdict: Verdict) -> str:
    place = file if verdict.hand is None else f"{file}:{verdict.line}: hand {verdict.hand}"
    action = "" if verdict.action_index is None else f"actions[{verdict.action_index}], "
    status = _coloured(verdict.status.value, verdict.status)
    return f"{_printable(place)}: {status}: {action}{_printable(verdict.error or '')}"


def _summary(counts: Counter[Status]) -> str:
    parts = (_coloured(f"{counts[s]:,} {s.value}", s) for s in Status if counts[s])
    return f"{counts.total():,} {'hand' if counts.total() == 1 else 'hands'}: {', '.join(parts)}"


def _coloured(text: str, status: Status) -> str:
    if not _is_on_terminal() or os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, fg=_COLOUR_OF_EXIT_STATUS[_EXIT_STATUS[status]])


def _printable(text: str) -> str:
    """Spell out control characters, so that a file cannot steer the terminal or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _is_on_terminal() -> bool:
    return os.isatty(1) and os.isatty(2)


def _print(line: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        # Python flushes once more as it exits, and would fail again with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"Cannot write the results: {error.strerror}", file=sys.stderr)
        raise typer.Exit(_COULD_NOT_RUN) from None


@contextmanager
def _progress(enabled: bool) -> Iterator[Callable[[int], None]]:
    if not (enabled and _is_on_terminal()):
        yield lambda hands: None
        return
    from rich.progress import BarColumn, Progress, TextColumn

    with Progress(BarColumn(), TextColumn("{task.completed:,} hands"), transient=True) as progress:
        task = progress.add_task("", total=None)
        yield lambda hands: progress.update(task, completed=hands)
