"""Verification runs here, on the auditor's machine: the service only hands over the evidence."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from riverlog.clock import SystemClock
from riverlog.ids import hand_id_of
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog.v1.evidence_pb2 import Evidence, Scope
from riverlog.v1.game_pb2 import Doubt
from riverlog.verifier.bundle import MAGIC, frame, read_bundle
from riverlog.verifier.table import Replacement
from riverlog.verifier.tables import LocalTableChecks, TableChecks
from riverlog.verifier.verifier import MAX_OPEN_TABLES, Report, UnreadableEvidence, Verifier
from riverlog_cli.commands.audit.checkpoints import read_checkpoints, read_public_keys
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import FAULT_FOUND, CannotRun
from riverlog_cli.terminal.options import Address, DataDir, From, Json, To, Token, plain_id
from riverlog_cli.terminal.output import counted, print_json, print_rows, say, when
from riverlog_cli.verify_workers import SharedTableChecks

_EVENTS_PER_REDRAW = 500
_MOST_JOBS = 8
_EVENTS_WORTH_WORKERS = 50_000
"""About a second's work. Fewer are checked before workers would have paid for their start."""
_DOUBTS = {number: name.removeprefix("DOUBT_").lower() for name, number in Doubt.items()}

Covered = Annotated[
    str,
    typer.Option(
        "--table",
        "--tournament",
        metavar="ID",
        callback=plain_id,
        help="Only this table, with any tournament of its; or this tournament, with its tables.",
    ),
]


def verify(
    table: Covered = "",
    bundle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this bundle, with no servers.")
    ] = None,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Checkpoints that you kept.")
    ] = None,
    public_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The public key that you kept.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_OPEN_TABLES,
            metavar="N",
            help=f"Processes to share the tables among. By default one a core, up to {_MOST_JOBS}.",
        ),
    ] = None,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Check the log and the ledger, and name any check that had to be skipped."""
    if checkpoints and not public_key:
        raise CannotRun("--checkpoints needs --public-key, from `riverlog audit public-key`.")
    if bundle and table:
        raise CannotRun("A bundle is checked whole; make one of that table with `audit bundle`.")
    keys = read_public_keys(public_key) if public_key else None
    request = ReadEvidenceRequest(whole_rows=True, table_id=table)
    source = _from_file(bundle) if bundle else _from_service(request, data_dir, address, token)
    started_ms = SystemClock().now_ms()
    try:
        with source as records:
            scope = next(records, Evidence()).scope
            if not bundle:
                # What a live service says of its own scope and age must not excuse anything.
                scope.table_id, scope.from_ms, scope.to_ms = table, 0, 0
                scope.time_ms = max(scope.time_ms, started_ms)
            kept = read_checkpoints(checkpoints) if checkpoints else ()
            with _table_checks(jobs, scope) as tables:
                verifier = Verifier(scope, kept, keys, tables=tables)
                for record in _with_progress(records, "Verifying", scope.events):
                    verifier.take(record)
                report = verifier.finish()
    except UnreadableEvidence as error:
        raise CannotRun(f"{bundle or 'The evidence'} cannot be verified: {error}.") from None
    except BrokenExecutor:
        raise CannotRun("A worker process died. Run it again, or with --jobs 1.") from None
    _show(report, scope, as_json)
    raise typer.Exit(FAULT_FOUND if report.findings else 0)


def bundle(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")],
    table: Covered = "",
    from_ms: From = 0,
    to_ms: To = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Write a table's or a period's evidence to one file, for `verify --bundle`.

    It holds the secrets of finished hands, and so all their cards. The look is recorded.
    """
    if output.exists() and not output.is_file():
        raise CannotRun(f"{output} is not a file.")
    if not output.parent.is_dir():
        raise CannotRun(f"The folder {output.parent} does not exist.")
    request = ReadEvidenceRequest(whole_rows=True, table_id=table, from_ms=from_ms, to_ms=to_ms)
    tables = 0
    # Only a whole bundle replaces the file, and only its owner can read it.
    with (
        _from_service(request, data_dir, address, token) as records,
        tempfile.TemporaryDirectory(dir=output.parent) as folder,
    ):
        partial = Path(folder, "bundle")
        partial.touch(0o600)
        with partial.open("wb") as file:
            first = next(records)
            file.write(MAGIC + frame(first))
            for record in _with_progress(records, "Writing", first.scope.events):
                file.write(frame(record))
                # A tournament's records end as a table's do.
                tables += record.HasField("table_end") - record.HasField("tournament_id")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(output)
    size = output.stat().st_size
    if as_json:
        print_json({"file": str(output), "tables": tables, "bytes": size})
    else:
        say(f"Wrote {output}: {counted(tables, 'table')} in {size:,} bytes.")


def _table_checks(jobs: int | None, scope: Scope) -> AbstractContextManager[TableChecks]:
    jobs = jobs or min(os.cpu_count() or 1, _MOST_JOBS)
    if jobs == 1 or scope.table_id or scope.events < _EVENTS_WORTH_WORKERS:
        return nullcontext(LocalTableChecks())
    return closing(SharedTableChecks(jobs))


@contextmanager
def _from_file(path: Path) -> Iterator[Iterator[Evidence]]:
    with path.open("rb") as file:
        yield read_bundle(file.read)


@contextmanager
def _from_service(
    request: ReadEvidenceRequest, data_dir: Path | None, address: str | None, token: str | None
) -> Iterator[Iterator[Evidence]]:
    with signed_in("auditor", data_dir, address, token) as channel:
        answers = AuditServiceStub(channel).ReadEvidence(request)
        yield (record for answer in answers for record in answer.records)


def _with_progress(records: Iterator[Evidence], doing: str, events: int) -> Iterator[Evidence]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task, undrawn = progress.add_task(doing, total=events), 0
        for record in records:
            if record.HasField("rows") and (rows := record.rows.rows):
                undrawn += max(rows[-1].seq - rows[0].seq, 0) + max(rows[0].event_count, 1)
            else:
                undrawn += record.HasField("event")
            if undrawn >= _EVENTS_PER_REDRAW:
                progress.advance(task, undrawn)
                undrawn = 0
            yield record


def _described(replacement: Replacement) -> dict[str, Any]:
    table_id, recovery, voided_hand_id = replacement
    return {
        "table": table_id,
        "seq": recovery.seq,
        "time_ms": recovery.time_ms,
        "hand_id": hand_id_of(table_id, recovery.hand_number),
        "doubt": _DOUBTS.get(recovery.doubt, str(recovery.doubt)),
        "recovery_id": recovery.id,
        "commitment": recovery.replaced_commitment.hex(),
        "voided_hand_id": voided_hand_id,
    }


def _show(report: Report, scope: Scope, as_json: bool) -> None:
    findings = [{"table": f.table_id, "seq": f.seq, "reason": f.reason} for f in report.findings]
    counts = {
        name: getattr(report, name)
        for name in ("tables", "tournaments", "hands", "events", "escrow")
    }
    replacements = [_described(replacement) for replacement in report.replacements]
    if as_json:
        covers = {"table": scope.table_id, "from_ms": scope.from_ms, "to_ms": scope.to_ms}
        lists = {"findings": findings, "replacements": replacements, "skipped": report.skipped}
        print_json({"ok": not findings, **counts, **lists, "scope": covers})
        return
    since = f" from {when(scope.from_ms)}" if scope.from_ms else ""
    tables = f"table {scope.table_id}" if scope.table_id else "all tables"
    say(f"The evidence covers {tables}{since} up to {when(scope.to_ms or scope.time_ms)} UTC.")
    if replacements:
        rows = (
            (when(r["time_ms"]), r["hand_id"], r["doubt"].replace("_", " "), r["voided_hand_id"])
            for r in replacements
        )
        print_rows(("Time (UTC)", "Deck of hand", "Doubt", "Hand voided"), rows)
        say(f"Recoveries from a log in doubt replaced {counted(len(replacements), 'deck')}.")
    tournaments = f"{counted(report.tournaments, 'tournament')}, " if report.tournaments else ""
    checked = (
        f"{tournaments}{counted(report.tables, 'table')}, {counted(report.hands, 'hand')} "
        f"and {counted(report.events, 'event')}"
    )
    if findings:
        print_rows(("Table", "Seq", "Reason"), (tuple(finding.values()) for finding in findings))
        say(f"{counted(len(findings), 'finding')} in {checked}.", "bold red")
    else:
        say(f"Nothing is wrong in {checked}.", "green")
    say(f"{report.escrow:,} WIN are still in escrow.")
    for check in report.skipped:
        say(f"Not checked: {check}.", "yellow")
