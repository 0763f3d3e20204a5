"""`riverlog admin`: the operator's calls, made through the gateway like anybody else's."""

import typer

from riverlog_cli.commands.admin import accounts, cashier, keys, tables

app = typer.Typer(help="The operator's calls.", no_args_is_help=True)

for command in (
    accounts.create_operator,
    accounts.sign_in,
    cashier.deposit,
    cashier.withdraw,
    cashier.statement,
    cashier.after_restore,
    accounts.role,
    accounts.suspend,
    accounts.reinstate,
    tables.pause,
    tables.resume,
    tables.void,
    tables.close,
    tables.close_all,
    keys.rotate_keys,
    accounts.log,
):
    app.command()(command)
