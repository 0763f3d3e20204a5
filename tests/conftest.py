"""Fixtures with real servers. docs/development.md says which to use when."""

import json
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from hypothesis.internal.conjecture import providers

from tests.harness import servers
from tests.harness.players import Player
from tests.harness.stack import Backends, Stack

# Hypothesis mixes in the literals of every imported module, so that any edit would change a seeded
# test's examples. It has no setting for that.
_NO_LITERALS = providers._local_constants
providers._get_local_constants = lambda: _NO_LITERALS

_running: list[Stack] = []


@pytest.fixture(scope="session")
def postgres_server():
    """A superuser's DSN for the one Postgres that all tests share."""
    with servers.postgres_server() as dsn:
        yield dsn


@pytest.fixture(scope="module")
def backends(postgres_server):
    dsn = servers.create_database(postgres_server)
    password = servers.migrate_database(dsn)
    with servers.nats_server() as nats_url:
        yield Backends(dsn, nats_url, password)


@pytest.fixture(scope="session")
def stack(postgres_server):
    """One stack with default settings, for tests that break nothing."""
    with _stack(postgres_server) as shared:
        yield shared


@pytest.fixture(scope="module")
def start_stack(postgres_server):
    """`start_stack(*up_args, own_servers=False, **settings)`: a stack until the module ends.

    With `own_servers`, `up` runs Postgres and NATS itself, so that a test can kill them.
    With `kept_secrets`, it starts with those in its `secrets.json`.
    """
    with ExitStack() as resources:
        yield lambda *args, **settings: resources.enter_context(
            _stack(postgres_server, *args, **settings)
        )


@pytest.fixture
async def join():
    """`await join(stack)` gives a new guest, whose connection is closed after the test."""
    players = []

    async def join(stack, name=""):
        players.append(player := Player(stack))
        await player.sign_up(name)
        return player

    yield join
    for player in players:
        await player.close()


@contextmanager
def _stack(postgres_server, *up_args, own_servers=False, kept_secrets=None, **settings):
    with ExitStack() as resources:
        if not own_servers and "postgres_dsn" not in settings:
            settings["postgres_dsn"] = servers.create_database(postgres_server)
        if not own_servers and "nats_url" not in settings:
            settings["nats_url"] = resources.enter_context(servers.nats_server())
        folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="riverlog-test-"))
        if kept_secrets:
            Path(folder, "data").mkdir(0o700)
            Path(folder, "data", "secrets.json").write_text(json.dumps(kept_secrets))
        started = Stack(Path(folder, "data"), *up_args, **settings)
        _running.append(started)
        resources.callback(_running.remove, started)
        resources.callback(started.stop)
        started.start()
        yield started


def pytest_collection_modifyitems(config, items):
    """Hand slow files to the workers first, so that none is left working alone at the end."""
    if not hasattr(config, "workerinput"):
        return
    files = defaultdict(list)
    for item in items:
        files[item.path].append(item)
    # The shared stack costs a tenth of a core for as long as it lives, so it is started last.
    ordered = sorted(sorted(files.values(), key=_slowness, reverse=True), key=_shares_the_stack)
    items[:] = [item for file in ordered for item in file]


def _shares_the_stack(tests):
    found = (test._fixtureinfo.name2fixturedefs.get("stack") for test in tests)
    return any(fixtures[-1].scope == "session" for fixtures in found if fixtures)


def _slowness(tests):
    """A guess: a file is slow if it asks for more time, or else if it needs servers."""
    timeouts = (mark.args[0] for test in tests for mark in test.iter_markers("timeout"))
    needs_servers = any("postgres_server" in test.fixturenames for test in tests)
    return max(timeouts, default=0), needs_servers, len(tests)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and {"stack", "start_stack"} & set(item.fixturenames):
        for running in _running:
            for name, tail in running.log_tails().items():
                report.sections.append((f"log of {name} in {running.data_dir}", tail))
    return report
