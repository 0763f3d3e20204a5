"""The commands in the manual, taken from its pages so that tests run what readers do."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.harness.stack import environment_with

ROOT = Path(__file__).parents[2]


def blocks(page, heading, language="sh"):
    """The fenced blocks between a heading and the next one."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    parts = re.split(r"^##+ (.*)\n", text, flags=re.MULTILINE)
    section = dict(zip(parts[1::2], parts[2::2], strict=True))[heading]
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", section, re.DOTALL | re.MULTILINE)


def filled_in(script, **placeholders):
    for name, value in placeholders.items():
        assert name in script
        script = script.replace(name, str(value))
    return script


def shell(script, cwd, variables=None, programs=(), **options):
    """Run it to its end, with `riverlog` and the folders in `programs` on the PATH."""
    path = [*map(str, programs), os.path.dirname(sys.executable), *os.get_exec_path()]
    environment = environment_with() | {"PATH": os.pathsep.join(path)} | (variables or {})
    done = subprocess.run(
        ["sh", "-ec", script], cwd=cwd, env=environment, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done
