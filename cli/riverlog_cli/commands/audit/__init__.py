"""`riverlog audit`: the auditor's commands. They reach the audit service through the gateway."""

import typer

from riverlog_cli.commands.audit import checkpoints, hands, reports, verify

app = typer.Typer(help="Find, replay, verify and export hands.", no_args_is_help=True)

for command in (
    hands.search,
    hands.show,
    hands.table,
    hands.export,
    reports.statement,
    verify.verify,
    verify.bundle,
    checkpoints.checkpoints,
    checkpoints.public_key,
    reports.findings,
    reports.looks,
    reports.shuffle,
    reports.flows,
    reports.cases,
):
    app.command()(command)
