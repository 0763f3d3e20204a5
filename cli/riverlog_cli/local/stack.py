"""The life of `riverlog up`: servers, schemas, services, bots; keeping them alive; stopping."""

import os
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

import grpc
from pydantic import TypeAdapter

from riverlog.internal.v1 import directory_pb2, directory_pb2_grpc
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2, errors_pb2
from riverlog_cli.connection.staff import local_token, with_token
from riverlog_cli.deployment.archive import ARCHIVER_PASSWORD, URL
from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.deployment.setting_names import suggestion_for, unknown_names
from riverlog_cli.errors import COULD_NOT_RUN, CannotRun
from riverlog_cli.local import secrets
from riverlog_cli.local.archive import archive_defaults
from riverlog_cli.local.copy_detection import Stamp
from riverlog_cli.local.data_dir import DataFolder, StackRecord, service_of
from riverlog_cli.local.ports import HOST, claim_port, free_port
from riverlog_cli.local.process_settings import process_settings, settings_in
from riverlog_cli.local.readiness import channel_to, is_ready
from riverlog_cli.local.servers import LocalNats, LocalPostgres
from riverlog_cli.local.sit_and_go import SitAndGo
from riverlog_cli.local.supervisor import Death, Program, Supervisor, base_environment
from riverlog_cli.services import SERVICES

_TICK_S = 0.05
_READY_WAIT_S = 120
_MAX_DEATHS_WHILE_STARTING = 5
_CALL_TIMEOUT_S = 10
_PLAY_MONEY = "SELECT FROM riverlog_wallet.ledger_mode WHERE play_money"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TLS_SETTINGS = ("RIVERLOG_TLS_CERT_FILE", "RIVERLOG_TLS_KEY_FILE", "RIVERLOG_TLS_CA_FILE")
# -P keeps the working folder, and whatever Python files it holds, off the import path.
_RIVERLOG = (sys.executable, "-P", "-m", "riverlog_cli")


class Options(NamedTuple):
    port: int
    bots: int
    replicas: Mapping[str, int]
    """Of each service."""


class _Stopped(KeyboardInterrupt):
    """A signal asked for the end. On an interrupt, psycopg cancels the statement it waits for."""


def run_stack(folder: DataFolder, options: Options) -> None:
    with folder.claim(), ExitStack() as resources, suppress(_Stopped):
        stack = _Stack(folder, options, resources)
        stack.start()
        stack.keep_alive()


class _Stack:
    def __init__(self, folder: DataFolder, options: Options, resources: ExitStack) -> None:
        self._folder = folder
        self._options = options
        self._given = settings_in(os.environ)
        self._stopping = self._migrating = False
        self._early_deaths: list[str] = []
        for number in _STOP_SIGNALS:
            # Under nohup a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._ask_to_stop)
        self._check_given()
        self._given |= archive_defaults(folder, self._given)
        self._supervisor = resources.enter_context(Supervisor(folder))
        addresses, http_addresses = _choose_addresses(options)
        self._secrets = secrets.ensure_secrets(folder)
        self._postgres = self._nats = None
        self._stamp = Stamp(folder.stamp, folder.postgres)
        if not (dsn := self._given.get("RIVERLOG_POSTGRES_DSN")):
            password = self._secrets[secrets.POSTGRES_PASSWORD]
            self._postgres = LocalPostgres(folder.postgres, password, resources, len(addresses))
            dsn = self._postgres.dsn
        if not (url := self._given.get("RIVERLOG_NATS_URL")):
            self._nats = LocalNats(folder.nats, self._secrets[secrets.NATS_TOKEN])
            url = self._nats.url
        ca_file = self._given.get("RIVERLOG_TLS_CA_FILE")
        ca_file = ca_file and os.path.abspath(ca_file)
        (_, http_address), *others = http_addresses.items()
        self._record = StackRecord(dsn, url, addresses, http_address, ca_file)
        self._record.other_http_addresses = dict(others)
        self._record.metrics_addresses = {name: f"{HOST}:{free_port()}" for name in addresses}
        resources.callback(self._stop)

    def start(self) -> None:
        services = [self._service(name) for name in self._record.addresses]
        _say(f"Starting Riverlog in {self._folder.path}")
        self._start_servers()
        self._migrate()
        if self._postgres and self._stamp.tell_database_if_copied(self._postgres.dsn):
            _say("This folder is a copy, so it is treated as a restore. See docs/backup.md.")
        for program in services:
            self._supervisor.start(program)
        for name in self._supervisor.pids:
            self._wait_for(name, partial(is_ready, self._record, name))
        lobby = self._record.replicas_of("lobby")[0]
        for role in secrets.STAFF:
            self._wait_for(lobby, partial(self._make_staff, lobby, role))
        if self._options.bots:
            self._supervisor.start(self._bots())
            self._offer_sit_and_go()
        self._record.started = True
        self._publish()
        self._announce()

    def keep_alive(self) -> None:
        while True:
            self._tick()

    def _check_given(self) -> None:
        for name in unknown_names(self._given):
            warning = f"{name!a} is not a setting, and is ignored.{suggestion_for(name)}"
            print(warning, file=sys.stderr)
            del self._given[name]  # A service would refuse it.
        files = [self._given[name] for name in _TLS_SETTINGS if name in self._given]
        if files and len(files) < len(_TLS_SETTINGS):
            raise CannotRun(f"For TLS, set all of {', '.join(_TLS_SETTINGS)}.")
        for file in files:
            if not os.path.isfile(file):
                raise CannotRun(f"The TLS file {file} does not exist.")
        if url := self._given.get("RIVERLOG_NATS_URL"):
            from riverlog_cli.local.external_nats import check_nats

            check_nats(url, self._given.get("RIVERLOG_TLS_CA_FILE"))

    def _start_servers(self) -> None:
        if self._nats:
            cert_file, key_file, _ = map(self._given.get, _TLS_SETTINGS)
            self._supervisor.start(self._nats.prepare(cert_file, key_file))
        if self._postgres:
            self._supervisor.start(self._postgres.prepare(self._supervisor))
            self._wait_for("postgres", self._postgres.ensure_database)

    def _migrate(self) -> None:
        """The one step that may wait without end, on a lock; a signal has to break into it."""
        passwords = self._secrets | self._given
        if URL not in self._given:
            del passwords[ARCHIVER_PASSWORD]
        self._migrating = True
        try:
            migrate_services(self._record.postgres_dsn, passwords)
        finally:
            self._migrating = False

    def _service(self, name: str) -> Program:
        settings = process_settings(name, self._record, self._secrets, self._given)
        command = [*_RIVERLOG, "serve", service_of(name)]
        return Program(name, command, base_environment() | settings)

    def _bots(self) -> Program:
        command = [*_RIVERLOG, "bots", "--address", self._record.grpc_address]
        command += ["--count", str(self._options.bots), "--data-dir", str(self._folder.path)]
        ca_file = self._record.tls_ca_file
        settings = {"RIVERLOG_TLS_CA_FILE": ca_file} if ca_file else {}
        return Program("bots", command, base_environment() | settings)

    def _make_staff(self, lobby: str, role: str) -> bool:
        request = directory_pb2.CreateStaffRequest(
            name=role,
            password=self._secrets[secrets.staff_password(role)],
            role=account_pb2.Role.Value(f"ROLE_{role.upper()}"),
            second_factor_secret=self._secrets[secrets.staff_second_factor(role)],
        )
        token = (self._secrets | self._given)["RIVERLOG_SERVICE_TOKEN"]
        metadata = (("riverlog-token", token), ("riverlog-service", "up"))
        with channel_to(self._record, lobby) as channel:
            create = directory_pb2_grpc.DirectoryServiceStub(channel).CreateStaff
            try:
                create(request, metadata=metadata, timeout=_CALL_TIMEOUT_S)
            except grpc.RpcError as error:
                if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                    return False
                _say(f"No {role} account, so its commands need --token: {error.details()}")
        return True

    def _offer_sit_and_go(self) -> None:
        """Only where a new guest, and so a bot, is given play money to enter with."""
        import psycopg

        default = SERVICES["wallet"].settings["WELCOME_GRANT"].default
        grant = TypeAdapter(int).validate_python(self._given.get("RIVERLOG_WELCOME_GRANT", default))
        with psycopg.connect(self._record.postgres_dsn) as connection:
            is_play_money = connection.execute(_PLAY_MONEY).rowcount
        if is_play_money and grant:
            sit_and_go = SitAndGo(self._options.bots, grant)
            tournament = self._record.replicas_of("tournament")[0]
            self._wait_for(tournament, partial(self._open_sit_and_go, sit_and_go))

    def _open_sit_and_go(self, sit_and_go: SitAndGo) -> bool:
        with channel_to(self._record, self._record.replicas_of("gateway")[0]) as channel:
            try:
                token = local_token(channel, "operator", self._folder)
                sit_and_go.ensure(with_token(channel, token, _CALL_TIMEOUT_S))
            except grpc.RpcError as failure:
                error = refusal_of(failure, "The gateway").error
                if error.reason == errors_pb2.REASON_UNAVAILABLE:
                    return False
                _say(f"No sit-and-go is opened for the bots: {error.message}")
        return True

    def _wait_for(self, name: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _READY_WAIT_S
        while not condition():
            if time.monotonic() > deadline:
                words = self._supervisor.last_words(name)
                raise CannotRun(f"{name} is not ready after {_READY_WAIT_S} seconds:\n{words}")
            self._tick()

    def _tick(self) -> None:
        time.sleep(_TICK_S)
        if self._stopping:
            raise _Stopped
        with suppress(OSError):  # A full disk is for Postgres to complain of.
            self._stamp.renew()
        for death in self._supervisor.tend():
            self._mourn(death)
        if self._supervisor.pids != self._record.pids:
            self._publish()

    def _mourn(self, death: Death) -> None:
        """Settings cannot change while we run, so only a death during start-up can be hopeless."""
        if not self._record.started:
            self._early_deaths.append(death.name)
            refused = death.status == COULD_NOT_RUN and death.name in self._record.addresses
            if refused or self._early_deaths.count(death.name) >= _MAX_DEATHS_WHILE_STARTING:
                raise CannotRun(f"{death.name} cannot start:\n{death.last_words}")
        how = f"by signal {-death.status}" if death.status < 0 else f"with status {death.status}"
        _say(f"{death.name} ended {how}, and is restarted. See {self._folder.log(death.name)}")

    def _publish(self) -> None:
        self._record.pids = self._supervisor.pids
        self._folder.publish(self._record)

    def _announce(self) -> None:
        bots = f"  Bots   {self._options.bots} playing\n" if self._options.bots else ""
        security = "TLS" if self._record.tls_ca_file else "plain text"
        other_gateways = "".join(
            f"  Also   {self._record.http_url_of(name)} and gRPC {self._record.addresses[name]}"
            f" ({name})\n"
            for name in self._record.other_http_addresses
        )
        _say(
            "Riverlog is ready.\n"
            f"  Play   {self._record.http_url} (also Connect, gRPC-Web and the WebSocket)\n"
            f"  gRPC   {self._record.grpc_address} ({security}, with reflection)\n"
            f"{other_gateways}{bots}"
            f"  Logs   {self._folder.logs}\n"
            "Press Ctrl-C to stop."
        )

    def _ask_to_stop(self, *_signal: object) -> None:
        self._stopping = True
        if self._migrating:
            self._migrating = False
            raise _Stopped

    def _stop(self) -> None:
        """Callers first, so that each can finish what it has begun."""
        was_started, self._record.started = self._record.started, False
        with suppress(OSError):
            self._publish()
        self._supervisor.stop(["bots"])
        self._supervisor.stop(self._record.addresses)
        self._supervisor.stop(["nats", "postgres"])
        if was_started:
            _say("Riverlog has stopped.")


def _choose_addresses(options: Options) -> tuple[dict[str, str], dict[str, str]]:
    """By process, where gRPC listens and where HTTP does."""
    names = [name for each in SERVICES for name in _replica_names(each, options.replicas[each])]
    gateways = [name for name in names if service_of(name) == "gateway"]
    http_ports, grpc_ports = {}, {}
    if options.port:
        for number, name in enumerate(gateways):
            http_ports[name] = claim_port(options.port + 2 * number)
            grpc_ports[name] = claim_port(options.port + 2 * number + 1)
    return (
        {name: f"{HOST}:{grpc_ports.get(name) or free_port()}" for name in names},
        {name: f"{HOST}:{http_ports.get(name) or free_port()}" for name in gateways},
    )


def _replica_names(service: str, count: int) -> list[str]:
    if count == 1 and service != "table":
        return [service]
    return [f"{service}-{number}" for number in range(count)]


def _say(text: str) -> None:
    """The stack goes on when nobody reads its output any more."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), os.fsencode(f"{text}\n"))
