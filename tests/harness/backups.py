"""Backups, made and loaded by the commands of docs/backup.md."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from riverlog_cli.local.programs import find_postgres
from tests.audit.auditing import audit_json
from tests.harness.manual import blocks, shell
from tests.harness.servers import create_database
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

PATIENT = {"turn_ms": 600_000, "hand_pause_ms": 0}


def postgres_programs():
    return (find_postgres() / "initdb").resolve().parent


def commands(heading):
    return blocks("backup.md", heading)


def dump(stack):
    with TemporaryDirectory() as folder:
        variables = {"RIVERLOG_POSTGRES_DSN": stack.postgres_dsn}
        shell(*commands("Take a dump"), folder, variables, [postgres_programs()])
        return Path(folder, "riverlog.sql").read_bytes()


def restore(postgres_server, backup, secrets=None):
    """Into a new database, whose DSN it returns. With no `secrets`, migrating is left to `up`."""
    dsn = create_database(postgres_server)
    [script] = commands("Restore a dump")
    with TemporaryDirectory() as folder:
        Path(folder, "riverlog.sql").write_bytes(backup)
        if secrets:
            Path(folder, "secrets").mkdir()
            lines = (f"{name}={value}\n" for name, value in secrets.items() if name.isupper())
            Path(folder, "secrets", "migrate.env").write_text("".join(lines))
        else:
            script = script.splitlines()[0]
        shell(script, folder, {"RIVERLOG_POSTGRES_DSN": dsn}, [postgres_programs()])
    return dsn


def secrets_of(stack):
    return json.loads((stack.data_dir / "secrets.json").read_text())


def withdraw(stack, player_id):
    return stack.cli("admin", "withdraw", player_id, 1, "--reference", "out")


async def recover_and_reconcile(stack, game, hand):
    """`hand` was in play at the point that the database has gone back to."""
    for player in game.players.values():
        await player.close()
        player.connect(stack)
        await player.resume(player.refresh_token)
    await game.until(lambda table: table.hand.number == hand + 1 and table.hand.turn.id)
    assert [event.hand for event in events_of(stack, game.id, "hand_voided")] == [hand]
    assert len(events_of(stack, game.id, "deck_replaced")) == 1

    assert withdraw(stack, game.players[1].id).stderr.startswith("WITHDRAWALS_HELD")
    await game.finish_hand()
    shell("".join(commands("Reconcile")), stack.data_dir, {"RIVERLOG_DATA_DIR": "."})
    assert withdraw(stack, game.players[1].id).returncode == 0


async def all_paid_out(stack):
    held = "SELECT FROM riverlog_wallet.accounts WHERE kind = 'escrow' AND balance > 0"
    await eventually(lambda: not stack.sql(held))
    assert audit_json(stack, "verify")["escrow"] == 0
