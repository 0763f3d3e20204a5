import os
import signal
import subprocess
import sys

import pytest

from riverlog_cli.local import supervisor as module
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.supervisor import Program, Supervisor
from tests.harness.waiting import wait_until


def shell(script):
    return Program("child", ["/bin/sh", "-c", script], {"PATH": os.defpath})


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path)


def test_a_death_is_reported_with_the_last_words_of_that_run(folder):
    deaths = []
    with Supervisor(folder) as supervisor:
        supervisor.start(shell("echo broken; exit 3"))
        wait_until(lambda: deaths.extend(supervisor.tend()) or len(deaths) == 3)
    assert deaths == [("child", 3, "broken")] * 3


def test_a_full_log_moves_aside(folder, monkeypatch):
    monkeypatch.setattr(module, "MAX_LOG_BYTES", 10)
    older = folder.logs / "child.log.1"
    with Supervisor(folder) as supervisor:
        supervisor.start(shell("echo more than ten bytes; exec sleep 60"))
        wait_until(lambda: list(supervisor.tend()) or older.exists())
    assert (older.read_text(), folder.log("child").read_text()) == ("more than ten bytes\n", "")


def test_a_child_that_will_not_stop_is_killed(folder, monkeypatch):
    monkeypatch.setattr(module, "_STOP_WAIT_S", 0.01)
    with Supervisor(folder) as supervisor:
        supervisor.start(shell("trap '' TERM; echo deaf; exec sleep 60"))
        wait_until(lambda: supervisor.last_words("child"))
        pid = supervisor.pids["child"]
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_leftovers_are_ended_even_if_their_watchdog_was_killed_too(folder, monkeypatch):
    monkeypatch.setattr(module, "_WATCHDOG_WAIT_S", 0.01)
    earlier = """
import os, pathlib, signal, sys
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.supervisor import Program, Supervisor
supervisor = Supervisor(DataFolder(pathlib.Path(sys.argv[1]))).__enter__()
child = supervisor.spawn(Program("child", ["/bin/sleep", "60"], {}), 1)
os.kill(os.getpgid(child.pid), signal.SIGKILL)
os.kill(os.getpid(), signal.SIGKILL)
"""
    command = [sys.executable, "-c", earlier, folder.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.wait() == -signal.SIGKILL
        os.set_blocking(process.stdout.fileno(), False)
        assert process.stdout.read() is None  # The orphan holds the pipe open.
        with Supervisor(folder):
            wait_until(lambda: process.stdout.read() == b"", timeout_s=30)
