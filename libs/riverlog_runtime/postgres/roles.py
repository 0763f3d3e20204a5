"""A service's login role: its password, and the settings that each of its sessions starts with.

From Postgres 16 on, an owner with CREATEROLE can alter only a role that it has ADMIN OPTION on.
It gets that by making the role, but `pg_upgrade` gives none for a role that 15 made. So on 15 the
owner takes the option in advance, and where that was not done, the role alters itself.
"""

from collections.abc import Callable

import psycopg
from psycopg import sql
from psycopg.rows import TupleRow

Connection = psycopg.Connection[TupleRow]

_POSTGRES_16 = 160_000
_COMMIT_LEVEL = "synchronous_commit"
_TIMEOUTS = {
    "lock_timeout": "5s",
    "statement_timeout": "30s",
    "idle_in_transaction_session_timeout": "10s",
}


class RoleOutOfReach(Exception):
    """The role needs a change that only a superuser can allow. The text says why."""


def role_exists(owner: Connection, role: str) -> bool:
    return owner.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount == 1


def set_up_role(
    owner: Connection,
    role: str,
    schema: str,
    password: str | None,
    log_in: Callable[[str, str], Connection],
) -> None:
    """`log_in(role, password)` opens another connection to the owner's database."""
    who = sql.Identifier(role)
    if not role_exists(owner, role):
        owner.execute(sql.SQL("CREATE ROLE {} LOGIN").format(who))
    if owner.info.server_version < _POSTGRES_16 and not _administers(owner, role):
        owner.execute(sql.SQL("GRANT {} TO CURRENT_USER WITH ADMIN OPTION").format(who))
    settings = {"search_path": schema, _COMMIT_LEVEL: _commit_level(owner, role), **_TIMEOUTS}
    if _administers(owner, role):
        _alter(owner, role, password, settings)
    elif password:
        try:
            itself = log_in(role, password)
        except psycopg.OperationalError as error:
            raise RoleOutOfReach(f"{role} cannot log in to alter itself ({error})") from None
        with itself:
            _alter(itself, role, password, settings)
    else:
        _set_through_database(owner, role, settings)


def _administers(owner: Connection, role: str) -> bool:
    query = "SELECT WHERE pg_has_role(%s, 'MEMBER WITH ADMIN OPTION')"
    return owner.execute(query, [role]).rowcount == 1


def _commit_level(owner: Connection, role: str) -> str:
    """`on` waits for a synchronous standby's disk. Only `remote_apply` waits for more."""
    query = """
        SELECT WHERE current_setting('synchronous_commit') = 'remote_apply' OR EXISTS (
            SELECT FROM pg_db_role_setting, unnest(setconfig) setting
            WHERE lower(setting) = 'synchronous_commit=remote_apply'
                AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = %s))
                AND setdatabase IN (
                    0, (SELECT oid FROM pg_database WHERE datname = current_database())
                )
        )
    """
    return "remote_apply" if owner.execute(query, [role]).rowcount else "on"


def _alter(
    connection: Connection, role: str, password: str | None, settings: dict[str, str]
) -> None:
    who = sql.Identifier(role)
    if password:
        # Hashed here, so that the password cannot reach the server's log.
        verifier = connection.pgconn.encrypt_password(password.encode(), role.encode()).decode()
        connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(who, verifier))
    for setting, value in settings.items():
        statement = sql.SQL("ALTER ROLE {} SET {} = {}").format(who, sql.Identifier(setting), value)
        connection.execute(statement)


def _set_through_database(owner: Connection, role: str, settings: dict[str, str]) -> None:
    """A role with no commit level of its own takes the database's, which the owner can set."""
    query = "SELECT unnest(rolconfig) FROM pg_roles WHERE rolname = %s"
    present = dict(row[0].split("=", 1) for row in owner.execute(query, [role]))
    level = settings[_COMMIT_LEVEL]
    if not settings.items() <= ({_COMMIT_LEVEL: level} | present).items():
        raise RoleOutOfReach(f"{role} needs its password to alter itself")
    if _COMMIT_LEVEL not in present:
        statement = sql.SQL("ALTER DATABASE {} SET synchronous_commit = {}")
        owner.execute(statement.format(sql.Identifier(owner.info.dbname), level))
