"""What an operator or a bad day does to a cluster's Postgres: standbys, failovers and restores.

There are two places for a server, each with its folder and port. The lobby and audit name both.
The other services reach the primary through proxies, as through an address that moves.
"""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import psutil
import psycopg

from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.local.ports import HOST
from riverlog_cli.local.programs import find_postgres
from riverlog_cli.local.servers import LocalPostgres
from tests.harness.proxy import Proxy
from tests.harness.servers import run_sql
from tests.harness.stored_events import ROWS, events_in
from tests.harness.waiting import eventually

_WAIT_S = 180
_HEADS = "SELECT table_id, head FROM riverlog_table.log_tables"
_BEYOND = f"""
    {ROWS}
    LEFT JOIN unnest(%s::text[], %s::bigint[]) AS kept (table_id, head) USING (table_id)
    WHERE seq > coalesce(head, 0) ORDER BY table_id, seq
"""
_END_SESSIONS = """
    SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'riverlog_table'
"""


class Place:
    def __init__(self, folder, password, resources):
        self.folder = folder
        self.server = LocalPostgres(folder, password, resources)
        self.dsn = self.server.dsn
        self.address = f"{HOST}:{urlsplit(self.dsn).port}"

    async def sql(self, query, params=()):
        return await asyncio.to_thread(run_sql, self.dsn, query, params)

    async def answers(self):
        with suppress(psycopg.OperationalError):
            return await self.sql("SELECT true")
        return False

    async def set(self, name, value):
        await self.sql(f"ALTER SYSTEM SET {name} = '{value}'")
        await self.sql("SELECT pg_reload_conf()")


class Databases:
    """`losses` has an entry for each step back: by table, its last seq kept and the events lost."""

    def __init__(self, cluster, password, resources):
        self._cluster = cluster
        folders = (cluster.folder.postgres, cluster.folder.path / "postgres-2")
        self.primary, self.spare = (Place(folder, password, resources) for folder in folders)
        self.losses = []

    @property
    def dsn_of_both(self):
        both = f"{self.primary.address},{self.spare.address}"
        return self.primary.dsn.replace(self.primary.address, both)

    @asynccontextmanager
    async def standby(self, *, synchronous):
        """Gives the proxy that it replicates through. One that was not promoted is ended."""
        cluster, primary = self._cluster, self.primary
        async with Proxy(primary.address) as line:
            await self._copy("--write-recovery-conf", dsn=_through(line, primary))
            cluster.launch_server("standby", self.spare)
            await eventually(self.spare.answers, _WAIT_S)
            if synchronous:
                await primary.set("synchronous_standby_names", "*")
            caught_up = (
                "SELECT true FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = %s"
            )
            state = "sync" if synchronous else "async"
            await eventually(lambda: primary.sql(caught_up, (state,)), _WAIT_S)
            try:
                yield line
            finally:
                if self.primary is primary:
                    await primary.set("synchronous_standby_names", "")
                    await cluster.end("standby")

    async def fail_over(self, *, lossy, delay_s=0):
        """Kill the primary, and promote the standby."""
        if lossy:
            [(received,)] = await self.spare.sql("SELECT pg_last_wal_receive_lsn()")
            replayed = "SELECT true WHERE pg_last_wal_replay_lsn() >= %s"
            with suppress(AssertionError):  # The last record may have arrived only in part.
                await eventually(lambda: self.spare.sql(replayed, (received,)), 1)
            await self._note_loss(await self.spare.sql(_HEADS))
        await self._cluster.end("postgres")
        await asyncio.sleep(delay_s)
        await self.spare.sql("SELECT pg_promote(wait_seconds => %s)", (_WAIT_S,))
        self._switch()

    async def take_snapshot(self):
        """As of a disk: started later, it shows no sign of being a copy."""
        await self._copy(dsn=self.primary.dsn)

    async def roll_back(self):
        """To the snapshot. Nothing but this harness can reach it until the primary has gone."""
        settings = self.spare.folder / "postgresql.auto.conf"
        settings.write_text("default_transaction_read_only = on\n")
        self._cluster.launch_server("standby", self.spare)
        await eventually(self.spare.answers, _WAIT_S)
        await self._note_loss(await self.spare.sql(_HEADS))
        await self._cluster.end("postgres")
        await self.spare.set("default_transaction_read_only", "off")
        self._switch()

    async def dump(self):
        path = self._cluster.folder.path / "dump.sql"
        await _run("pg_dump", "--no-owner", "--no-privileges", "--file", path, self.primary.dsn)
        return path

    async def load(self, dump):
        """Into a new server, which nothing can reach until `replace_primary`."""
        cluster = self._cluster
        shutil.rmtree(self.spare.folder, ignore_errors=True)
        await asyncio.to_thread(cluster.launch_server, "standby", self.spare)
        await eventually(self.spare.server.ensure_database, _WAIT_S)
        once = ("--single-transaction", "--set=ON_ERROR_STOP=1")
        await _run("psql", *once, "--file", dump, self.spare.dsn)

    async def replace_primary(self):
        """With the loaded dump. No service may be running."""
        await asyncio.to_thread(migrate_services, self.spare.dsn, self._cluster.secrets)
        await self._note_loss(await self.spare.sql(_HEADS))
        await self._cluster.end("postgres")
        self._switch()

    @asynccontextmanager
    async def silent(self):
        """Connections are accepted, by the kernel, and nothing is answered."""
        server = psutil.Process(self._cluster.pid("postgres"))
        server.suspend()
        sessions = server.children()
        _signal(sessions, signal.SIGSTOP)
        try:
            yield
        finally:
            _signal([server, *sessions], signal.SIGCONT)

    @asynccontextmanager
    async def read_only(self):
        await self.primary.set("default_transaction_read_only", "on")
        try:
            yield
        finally:
            await self.primary.set("default_transaction_read_only", "off")

    async def _copy(self, *options, dsn):
        shutil.rmtree(self.spare.folder, ignore_errors=True)
        quickly = ("--checkpoint=fast", "--no-sync", "--no-manifest")
        await _run("pg_basebackup", *quickly, *options, "-D", self.spare.folder, "-d", dsn)

    async def _note_loss(self, heads):
        """Shut the table service out, and read what only the primary has."""
        proxy = self._cluster.proxies["table-postgres"]
        proxy.targets = ()
        proxy.cut()
        await self.primary.sql(_END_SESSIONS)
        loss = {table_id: (head, []) for table_id, head in heads}
        kept = [table_id for table_id, _ in heads], [head for _, head in heads]
        for event in events_in(await self.primary.sql(_BEYOND, kept)):
            loss.setdefault(event.table_id, (0, []))[1].append(event)
        self.losses.append(loss)

    def _switch(self):
        self.primary, self.spare = self.spare, self.primary
        self._cluster.make_primary("standby")


def _through(proxy, place):
    return place.dsn.replace(place.address, proxy.address)


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


async def _run(program, *arguments):
    command = [(find_postgres(None) / "postgres").resolve().with_name(program), *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    done = await asyncio.to_thread(
        subprocess.run, command, env=environment, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
