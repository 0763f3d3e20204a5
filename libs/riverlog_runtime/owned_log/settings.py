"""The settings of any service whose replicas own logs."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from riverlog_runtime.process.settings import Address, ServiceSettings


class OwnerSettings(ServiceSettings):
    advertise_address: Address | None = None
    stream_replicas: Annotated[int, Field(ge=1, le=5)] = 1

    @property
    def address(self) -> str:
        """Where others reach this very replica."""
        return self.advertise_address or self.listen_address

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if self.address.rpartition(":")[0] in ("0.0.0.0", "[::]"):
            raise ValueError("set RIVERLOG_ADVERTISE_ADDRESS to this replica's own host and port")
        return self
