"""The first release's own code, taken from git, is replaced by this one while hands are in play."""

import asyncio
import os
import shutil
import signal
import subprocess
from pathlib import Path

import nats
import pytest

from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_cli.services import SERVICES
from tests.audit.auditing import audit_json
from tests.chaos import checks
from tests.chaos.bots import Crowd
from tests.chaos.cluster import Cluster
from tests.chaos.faults import Scene
from tests.harness.players import WELCOME_GRANT, Game, Player
from tests.harness.stack import RIVERLOG, Stack, environment_with
from tests.harness.stored_events import events_of, rows_of
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

FIRST_RELEASE = "593bc56"


@pytest.fixture(scope="module")
def old_code(tmp_path_factory):
    """An environment in which Python finds the first release's packages before ours."""
    folder = tmp_path_factory.mktemp("first-release")
    command = ["git", "archive", FIRST_RELEASE, "cli", "libs", "services"]
    packed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if packed.returncode:
        pytest.skip(f"This clone's history lacks {FIRST_RELEASE}.")
    subprocess.run(["tar", "-x"], input=packed.stdout, cwd=folder, check=True)
    roots = [folder / "cli", folder / "libs", *(folder / "services").iterdir()]
    return {"PYTHONPATH": os.pathsep.join(map(str, roots))}


@pytest.mark.parametrize("copied", [False, True], ids=["in place", "from a copy"])
async def test_up_goes_on_with_the_hand_unless_its_folder_is_a_copy(old_code, tmp_path, copied):
    timing = {"turn_ms": 3_600_000, "hand_pause_ms": 0}
    stack = old = Stack(tmp_path / "old", timing=timing)
    old.environment |= old_code
    players = []
    try:
        old.start()
        players += [Player(old), Player(old)]
        for player in players:
            await player.sign_up("")
        game = await Game.start(players)
        await game.act("RAISE", 1_500)
        before = [await player.look(game.id) for player in players]
        old.stop()

        folder = shutil.copytree(old.data_dir, tmp_path / "copy") if copied else old.data_dir
        stack = Stack(folder, timing=timing)
        stack.start()
        for player in players:
            await player.close()
            player.connect(stack)
        await game.check_or_call()

        assert rows_of(stack, game.id)[0].event_count is None
        assert len(events_of(stack, game.id, "hand_voided")) == copied
        assert len(events_of(stack, game.id, "deck_replaced")) == copied
        for player, was in zip(players, before, strict=True):
            now = await player.look(game.id)
            assert (now.table.hand.hand_id == was.table.hand.hand_id) != copied
            assert copied or now.own.cards == was.own.cards
        await game.finish_hand()
        assert await game.cash_out() == 2 * WELCOME_GRANT
        assert audit_json(stack, "verify")["findings"] == []
    finally:
        stack.stop()
        for player in players:
            await player.close()


class UpgradedCluster(Cluster):
    """Starts on the first release, and runs this one in the processes that are `upgraded`."""

    def __init__(self, path, old_code):
        super().__init__(path, dict.fromkeys(SERVICES, 2), play_money=True)
        self.upgraded = set()
        self._old_code = old_code

    def migrate(self):
        settings = {name: value for name, value in self.secrets.items() if name.isupper()}
        environment = environment_with(postgres_dsn=self.postgres_dsn) | settings | self._old_code
        subprocess.run([*RIVERLOG, "migrate"], env=environment, check=True, capture_output=True)

    def program(self, name):
        program = super().program(name)
        if name in self.upgraded or name not in self.names:
            return program
        return program._replace(environment=program.environment | self._old_code)

    async def start_the_first_release(self):
        """It has no tournament service."""
        lacking = (*self._running, *self.replicas_of("tournament"))
        await self.start(*(name for name in self._programs if name not in lacking))

    async def upgrade(self, name):
        if name in self._running and self.is_running(name):
            await self.end(name, signal.SIGTERM)
        # It has a traceback for all that it could not read.
        self.folder.log(name).unlink(missing_ok=True)
        self.upgraded.add(name)
        await self.start(name)


async def test_a_rolling_upgrade_voids_no_hand_and_gives_bots_no_errors(old_code, tmp_path):
    published = {}

    async def keep(message):
        for stored in TableBatch.FromString(message.data).events:
            event = Event.FromString(stored.payload)
            published[event.table_id, event.seq] = event

    async with UpgradedCluster(tmp_path / "cluster", old_code) as cluster:
        await cluster.start_the_first_release()
        subscriber = await nats.connect(cluster.nats_url, allow_reconnect=False)
        await subscriber.subscribe("riverlog.table.*", cb=keep)
        async with Crowd(cluster.grpc_address, 1, {2: 4, 3: 1}) as crowd:
            await Scene(cluster, crowd).balanced()
            await crowd.dealing()
            await asyncio.to_thread(Cluster.migrate, cluster)
            await crowd.dealing()
            for service in ("audit", "wallet", "lobby", "gateway", "table", "tournament"):
                for name in cluster.replicas_of(service):
                    await cluster.upgrade(name)
                await crowd.dealing()

        assert await checks.check_all(cluster, crowd) == []
        assert cluster.sql("SELECT reason FROM riverlog_audit.findings") == []
        logged = {(t, e.seq): e for t in crowd.table_ids for e in events_of(cluster, t)}
        await eventually(lambda: logged.items() <= published.items())
        await subscriber.close()
