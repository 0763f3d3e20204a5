"""The one list of services, and what each of them is entrusted with."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple


class Service(NamedTuple):
    name: str
    has_schema: bool
    keys: tuple[str, ...] = ()
    """The key settings that it gets, and other services do not."""
    calls: tuple[str, ...] = ()
    """The services whose addresses it gets."""
    optional: bool = False
    """Whether the others can run without it."""

    @property
    def package(self) -> str:
        return f"riverlog_{self.name}"

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of its settings class, by their names in the environment less the prefix."""
        return {name.upper(): field for name, field in self.settings_class.model_fields.items()}

    @property
    def settings_class(self) -> Any:
        from riverlog_runtime.process.settings import ServiceSettings

        module = import_module(f"{self.package}.settings")
        own = (each for each in vars(module).values() if isinstance(each, type))
        (kind,) = (
            each
            for each in own
            if each.__module__ == module.__name__ and issubclass(each, ServiceSettings)
        )
        return kind

    @property
    def folder(self) -> Path:
        spec = find_spec(self.package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(self.package)
        return Path(spec.origin).parent


SERVICES = {
    service.name: service
    for service in (
        Service("table", True, keys=("DECK_KEYS", "HOLE_CARD_KEYS"), calls=("wallet",)),
        Service("wallet", True),
        Service(
            "lobby", True, keys=("TOKEN_SIGNING_KEYS",), calls=("table", "wallet", "tournament")
        ),
        Service("tournament", True, calls=("table", "wallet", "lobby"), optional=True),
        # After the others, whose views it is granted.
        Service("audit", True, keys=("DECK_KEYS", "CHECKPOINT_KEYS"), calls=("lobby",)),
        Service(
            "gateway",
            False,
            keys=("TOKEN_PUBLIC_KEYS", "HOLE_CARD_KEYS"),
            calls=("table", "wallet", "lobby", "tournament", "audit"),
        ),
    )
}
