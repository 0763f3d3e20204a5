"""Each service gets a schema that the database's owner owns, and a role that may only use it.

Everything happens on one connection that holds an advisory lock, and a migration commits together
with the record of it. So runs can overlap or be killed, and the next one finishes the work.

Services are running meanwhile. Whoever waits for a lock holds up everyone behind them, so a
migration waits only for a moment, and then steps back and tries again.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from yoyo import default_migration_table, read_migrations
from yoyo.backends.core.postgresql import PostgresqlPsycopgBackend
from yoyo.connections import parse_uri

from riverlog_runtime.postgres.roles import Connection, RoleOutOfReach, role_exists, set_up_role
from riverlog_runtime.process.settings import ARCHIVER
from riverlog_runtime.process.settings import password_setting as password_setting

LOCK_WAIT_MS = 200
PATIENCE_S = 600.0
"""For how long one migration keeps trying for its locks."""

_RETRY_PAUSE_S = 1.0
_TURN_PAUSE_S = 0.1
_LOCK_KEY = int.from_bytes(b"riverlog")
_MAX_NAME_BYTES = 63
_CONNECT_TIMEOUT_S = 10


class MigrationError(Exception):
    """The text names the cause, and shows no password."""


class Schema(NamedTuple):
    service: str
    folder: Path
    """Holds `migrations/` and `grants.sql`."""
    password: str | None
    """For the service's role. None keeps the password of a role that exists."""
    optional: bool = False
    """A card room can run without this service, so its role may wait for a password."""


class Migrated(NamedTuple):
    service: str
    schema: str
    role: str
    applied: list[str]


def role_dsn(owner_dsn: str, service: str, password: str) -> str:
    """How a service reaches the database of `owner_dsn`."""
    database = _database_of(owner_dsn)
    return make_conninfo(owner_dsn, user=_role_name(database, service), password=password)


def migrate(
    owner_dsn: str,
    schemas: Sequence[Schema],
    patience_s: float = PATIENCE_S,
    archiver_password: str | None = None,
) -> list[Migrated]:
    """The archiver's role is made only once it is given a password."""
    with _connect(owner_dsn) as connection:
        try:
            # A server may give every session a time-out, which a migration could exceed.
            connection.execute("SET statement_timeout = 0; SET lock_timeout = 0")
            # Like the services' commits, these wait for a synchronous standby.
            connection.execute(
                "SELECT set_config('synchronous_commit', 'on', false) "
                "WHERE current_setting('synchronous_commit') <> 'remote_apply'"
            )
            _wait_for_other_runs(connection)
            _check_passwords(connection, schemas)
            done = [_migrate_schema(connection, owner_dsn, each, patience_s) for each in schemas]
            if archiver_password or _has_archiver(connection):
                _set_up_archiver(connection, owner_dsn, archiver_password)
            return done
        except RoleOutOfReach as fault:
            raise MigrationError(_explain(connection, schemas, fault)) from None
        except psycopg.errors.InsufficientPrivilege as error:
            raise MigrationError(
                f"Postgres refused: {error.diag.message_primary}. "
                "The user in RIVERLOG_POSTGRES_DSN must own the database and have CREATEROLE."
            ) from None
        except psycopg.Error as error:
            raise MigrationError(f"Migrating failed: {error}") from None


def _database_of(owner_dsn: str) -> str:
    try:
        database = conninfo_to_dict(owner_dsn).get("dbname")
    except psycopg.Error:
        # The parser's own message quotes the text, password and all.
        database = None
    if not database:
        raise MigrationError(
            "RIVERLOG_POSTGRES_DSN must be a connection string that names a database, "
            "such as postgresql://USER:PASSWORD@HOST:5432/DATABASE."
        )
    return str(database)


def _role_name(database: str, service: str) -> str:
    """Roles belong to the whole server, where several databases may each hold a Riverlog."""
    role = f"{database}_{service}"
    if len(role.encode()) > _MAX_NAME_BYTES:
        message = f"The role name {role} is over {_MAX_NAME_BYTES} bytes: shorten the database's."
        raise MigrationError(message)
    return role


def _connect(owner_dsn: str) -> Connection:
    _database_of(owner_dsn)
    try:
        return _open(owner_dsn)
    except psycopg.Error as error:
        raise MigrationError(f"Cannot connect to RIVERLOG_POSTGRES_DSN: {error}") from None


def _open(dsn: str, user: str | None = None, password: str | None = None) -> Connection:
    """Of several hosts, it takes the primary."""
    return psycopg.connect(
        make_conninfo(dsn, user=user, password=password),
        autocommit=True,
        prepare_threshold=None,
        connect_timeout=_CONNECT_TIMEOUT_S,
        target_session_attrs="read-write",
    )


def _wait_for_other_runs(connection: Connection) -> None:
    """Not inside a statement: an index that is built concurrently would wait for it in turn."""
    while not connection.execute("SELECT WHERE pg_try_advisory_lock(%s)", [_LOCK_KEY]).rowcount:
        time.sleep(_TURN_PAUSE_S)


def _check_passwords(connection: Connection, schemas: Sequence[Schema]) -> None:
    missing = [
        password_setting(schema.service)
        for schema in schemas
        if not role_exists(connection, _role_name(connection.info.dbname, schema.service))
        and not (schema.password or schema.optional)
    ]
    if missing:
        raise MigrationError(f"New roles need passwords: set {', '.join(missing)}.")


def _migrate_schema(
    connection: Connection, dsn: str, schema: Schema, patience_s: float
) -> Migrated:
    name = f"riverlog_{schema.service}"
    role = _role_name(connection.info.dbname, schema.service)
    connection.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(sql.Identifier(name)))
    connection.execute(sql.SQL("SET search_path TO {}").format(sql.Identifier(name)))
    backend = _Backend(connection)
    known = read_migrations(str(schema.folder / "migrations"))
    pending = backend.to_apply(known)
    is_newer = bool(set(backend.get_applied_migration_hashes()) - {each.hash for each in known})

    def commit(migration: Any | None) -> None:
        # yoyo's `apply_one` commits the steps first and their record afterwards.
        with backend.transaction():
            connection.execute(f"SET LOCAL lock_timeout = {LOCK_WAIT_MS}".encode())
            if migration is not None:
                if migration.use_transactions:
                    migration.process_steps(backend, "apply")
                backend.mark_one(migration, log=False)
            # With the last record, as a service takes that to mean that it can start work.
            if migration is None or migration is pending[-1]:
                set_up_role(connection, role, name, schema.password, partial(_open, dsn))
                if not is_newer:
                    _revoke(connection, role, name)
                _grant(connection, role, name, (schema.folder / "grants.sql").read_text("utf-8"))

    for migration in pending:
        migration.load()
        if not migration.use_transactions:
            migration.process_steps(backend, "apply")
        _insist(partial(commit, migration), f"{schema.service}'s {migration.id}", patience_s)
    if not pending:
        _insist(partial(commit, None), f"{schema.service}'s grants", patience_s)
    return Migrated(schema.service, name, role, [migration.id for migration in pending])


def _has_archiver(connection: Connection) -> bool:
    return role_exists(connection, f"{connection.info.dbname}_{ARCHIVER}")


def _set_up_archiver(connection: Connection, dsn: str, password: str | None) -> None:
    """It can call one function, and can read or write no table."""
    role = _role_name(connection.info.dbname, ARCHIVER)
    grants = sql.SQL(
        "GRANT CONNECT ON DATABASE {database} TO {role};"
        "GRANT USAGE ON SCHEMA riverlog_table TO {role};"
        "GRANT EXECUTE ON FUNCTION riverlog_table.drop_archived TO {role}"
    )
    with connection.transaction():
        set_up_role(connection, role, "riverlog_table", password, partial(_open, dsn))
        database = sql.Identifier(connection.info.dbname)
        connection.execute(grants.format(database=database, role=sql.Identifier(role)))


def _insist(transaction: Callable[[], None], what: str, patience_s: float) -> None:
    deadline = time.monotonic() + patience_s
    while True:
        try:
            return transaction()
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            if time.monotonic() >= deadline:
                raise MigrationError(
                    f"For {patience_s:g} seconds another session held a lock needed for {what}, "
                    "of which nothing is applied. Find the session in pg_stat_activity, "
                    "end it or let it finish, and migrate again."
                ) from None
        time.sleep(_RETRY_PAUSE_S)


class _Backend(PostgresqlPsycopgBackend):  # type: ignore[misc]
    """yoyo on our connection. Its own lock is a row, which a killed run would leave behind."""

    def __init__(self, connection: Connection) -> None:
        self._shared = connection
        super().__init__(parse_uri("postgresql+psycopg://"), default_migration_table)

    def connect(self, _uri: object) -> Connection:
        return self._shared

    @contextmanager
    def lock(self, timeout: float = 0) -> Iterator[None]:
        yield


def _explain(connection: Connection, schemas: Sequence[Schema], fault: RoleOutOfReach) -> str:
    roles = [_role_name(connection.info.dbname, schema.service) for schema in schemas]
    if _has_archiver(connection):
        roles.append(_role_name(connection.info.dbname, ARCHIVER))
    grant = sql.SQL("GRANT {} TO {} WITH ADMIN OPTION").format(
        sql.SQL(", ").join(map(sql.Identifier, roles)), sql.Identifier(connection.info.user)
    )
    return (
        "The database's owner has no ADMIN OPTION on a role, as after an upgrade from Postgres 15, "
        f"and {fault}. Set {password_setting('NAME')} to each role's present password, "
        f"or have a superuser run: {grant.as_string()}"
    )


def _revoke(connection: Connection, role: str, schema: str) -> None:
    """Take what an earlier release gave. It commits with the new grants, so nobody sees a gap."""
    statements = sql.SQL(
        "REVOKE ALL ON ALL TABLES IN SCHEMA {schema} FROM {role};"
        "REVOKE ALL ON ALL SEQUENCES IN SCHEMA {schema} FROM {role}"
    )
    connection.execute(statements.format(schema=sql.Identifier(schema), role=sql.Identifier(role)))
    # A dump has no privileges, so after a restore anybody may call what runs with the owner's.
    privileged = connection.execute(
        "SELECT oid::regprocedure::text FROM pg_proc "
        "WHERE pronamespace = %s::regnamespace AND prosecdef",
        [schema],
    )
    for (function,) in privileged.fetchall():
        connection.execute(f"REVOKE ALL ON FUNCTION {function} FROM PUBLIC".encode())


def _grant(connection: Connection, role: str, schema: str, grants: str) -> None:
    statements = sql.SQL(
        "GRANT SELECT ON _yoyo_migration TO {role};"
        "GRANT CONNECT ON DATABASE {database} TO {role};"
        "GRANT USAGE ON SCHEMA {schema} TO {role}"
    )
    who = sql.Identifier(role)
    database = sql.Identifier(connection.info.dbname)
    connection.execute(
        statements.format(schema=sql.Identifier(schema), role=who, database=database)
    )
    connection.execute(grants.replace("{role}", who.as_string(connection)).encode())
