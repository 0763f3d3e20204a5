"""`riverlog status`: ask each process of the local stack whether it is ready."""

import json
from typing import Any

import typer

from riverlog_cli.errors import FAULT_FOUND
from riverlog_cli.local.data_dir import DataFolder, NotRunning
from riverlog_cli.local.report import no_stack_report, report_on
from riverlog_cli.terminal.options import DataDir, Json


def status(data_dir: DataDir = None, as_json: Json = False) -> None:
    """Show the local stack. Exits 0 if all of it is ready, 1 if not, and 2 if none is running."""
    try:
        report = report_on(DataFolder(data_dir))
    except NotRunning:
        if as_json:
            print(json.dumps(no_stack_report()))
        raise
    if as_json:
        print(json.dumps(report))
    else:
        _show(report)
    raise typer.Exit(0 if report["ready"] else FAULT_FOUND)


def _show(report: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table("Process", "Pid", "State", "Metrics", box=None, pad_edge=False)
    for process in report["processes"]:
        state = "[green]ready" if process["ready"] else "[red]not ready"
        table.add_row(process["name"], str(process["pid"] or "-"), state, process["metrics_url"])
    console = Console(highlight=False)
    console.print(table)
    ready = f"Ready: play at {report['http_url']}, gRPC on {report['grpc_address']}"
    console.print(f"\n{ready if report['ready'] else 'Not ready'}")
    for each in report.get("gateways", ()):
        console.print(f"  {each['name']}: {each['http_url']}, gRPC on {each['grpc_address']}")
