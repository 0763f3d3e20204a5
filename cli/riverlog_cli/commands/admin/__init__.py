"""`riverlog admin`: the staff's calls, made through the gateway like anybody else's."""

from collections.abc import Callable

import typer

from riverlog_cli.commands.admin import (
    cashier,
    chat,
    house,
    integrity,
    keys,
    maintenance,
    players,
    reports,
    sign_in,
    staff,
    tables,
    tournament,
)

app = typer.Typer(help="Run the room: players, payments, reports and staff.", no_args_is_help=True)

_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Players": (
        players.players,
        players.player,
        players.note,
        players.reset_password,
        players.rename,
        players.suspend,
        players.reinstate,
    ),
    "Chat": (chat.chat_reports, chat.close_report, chat.mute, chat.unmute),
    "Money": (
        cashier.deposit,
        cashier.withdraw,
        cashier.payments,
        cashier.statement,
        cashier.collect_rake,
        cashier.after_restore,
    ),
    "Reports": (reports.report, reports.rake_shares, reports.results),
    "Integrity": (integrity.cases, integrity.case, integrity.scan),
    "Tables": (tables.pause, tables.resume, tables.void, tables.close, tables.close_all),
    "Tournaments": (house.house, house.fund_house, house.withdraw_house),
    "Staff and keys": (
        staff.staff,
        staff.add_staff,
        staff.role,
        staff.remove_second_factor,
        staff.api_keys,
        staff.create_key,
        staff.revoke_key,
        keys.rotate_keys,
        staff.log,
    ),
    "Signing in": (
        sign_in.create_operator,
        sign_in.sign_in,
        sign_in.second_factor,
        sign_in.set_password,
        sign_in.local_sign_in,
    ),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(maintenance.app, name="maintenance", rich_help_panel="Tables")
app.add_typer(tournament.app, name="tournament", rich_help_panel="Tournaments")
