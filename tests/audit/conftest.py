import json
import os

import pytest

HANDS = int(os.environ.get("RIVERLOG_AUDIT_HANDS", "150"))


@pytest.fixture(scope="module")
def simulated(start_stack):
    """A stack where bots have played and gone, and whose tables stay as they were left."""
    stack = start_stack(timing={"idle_ms": 3_600_000})
    finished = stack.cli("simulate", "--tables", 4 + HANDS // 400, "--hands", HANDS, "--json")
    assert finished.returncode == 0, finished.stderr
    stack.report = json.loads(finished.stdout)
    return stack
