"""Any public call by its name, as staff. A registered name does for a player's id."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from riverlog.ids import is_id
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import CannotRun

NAME_PREFIX = "name:"

_PROTOS = {
    "Account": "account",
    "Admin": "admin",
    "ApiKey": "api_keys",
    "Cashier": "cashier",
    "Integrity": "integrity",
    "Limit": "care",
    "Maintenance": "maintenance",
    "Report": "reports",
    "Security": "security",
    "Support": "support",
    "Tournament": "tournament",
    "TournamentAdmin": "tournament",
    "Wallet": "wallet",
}


class Calls(NamedTuple):
    channel: grpc.Channel

    def call(self, method: str, **fields: Any) -> Any:
        """`method` is such as "Admin.SetRole"."""
        service, _, name = method.partition(".")
        module = f"riverlog.v1.{_PROTOS[service]}_pb2"
        if player := fields.get("player_id"):
            fields["player_id"] = self.player_id(player)
        try:
            request = getattr(import_module(module), f"{name}Request")(**fields)
        except UnicodeError:
            raise CannotRun("Names, references and reasons must be UTF-8.") from None
        except ValueError as error:
            raise CannotRun(f"{error}.") from None
        stub = getattr(import_module(f"{module}_grpc"), f"{service}ServiceStub")(self.channel)
        return getattr(stub, name)(request)

    def player_id(self, id_or_name: str) -> str:
        if is_id(player_id := id_or_name.strip().lower()):
            return player_id
        found = self.call("Support.FindAccount", name=id_or_name.removeprefix(NAME_PREFIX))
        return str(found.profile.player_id)

    def names(self, player_ids: set[str]) -> dict[str, Any]:
        """The profiles of up to 200 accounts, by id."""
        found = self.call("Account.GetProfiles", player_ids=sorted(filter(is_id, player_ids)))
        return {profile.player_id: profile for profile in found.profiles}


class Gateway(NamedTuple):
    data_dir: Path | None
    address: str | None
    token: str | None
    role: str = "operator"
    """Whose account to use, on a local stack."""

    @contextmanager
    def open(self) -> Iterator[Calls]:
        with signed_in(self.role, self.data_dir, self.address, self.token) as channel:
            yield Calls(channel)

    def call(self, method: str, **fields: Any) -> Any:
        with self.open() as calls:
            return calls.call(method, **fields)
