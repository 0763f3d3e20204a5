"""The TypeScript unit tests, among them the SDK's proof checker against the published vector."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_typescript_unit_tests_pass():
    run = subprocess.run(["npm", "test", "--silent"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
