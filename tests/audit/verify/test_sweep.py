from tests.audit.auditing import audit_json
from tests.harness.stack import riverlog
from tests.harness.waiting import eventually


async def test_the_sweep_finds_an_edited_balance(start_stack, join):
    stack = start_stack(sweep_interval_s=1)
    player = await join(stack)
    await eventually(lambda: stack.sql("SELECT FROM riverlog_audit.sweeps WHERE started_ms > 0"))
    stack.sql("UPDATE riverlog_wallet.accounts SET balance = 7 WHERE name = %s", (player.id,))
    await eventually(lambda: stack.sql("SELECT FROM riverlog_audit.findings"))
    [finding] = audit_json(stack, "findings", status=1)["findings"]
    assert f"{player.id} holds 7" in finding["reason"]


def test_a_missing_bundle_is_named(tmp_path):
    finished = riverlog("audit", "verify", "--bundle", "gone", cwd=tmp_path)
    assert (finished.returncode, finished.stderr) == (2, "gone: No such file or directory.\n")
