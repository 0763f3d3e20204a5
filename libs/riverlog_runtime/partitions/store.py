"""What leases need of a database. A failure is the refusal UNAVAILABLE."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol, TypeVar


class Term(NamedTuple):
    """For how long a renewal keeps a replica's partitions."""

    lease_s: float
    if_disconnected_s: float
    """The shorter time that holds once the renewal's connection has ended, as a killed process's
    does at once. After a restart or a failover all have ended, so there it does not count."""


class Renewal(NamedTuple):
    other_replicas: int
    epochs: dict[int, int]
    """Of the partitions that the replica has."""


class LeaseConnection(Protocol):
    """All its answers are from one instance of the database. Each call commits by itself."""

    async def renew(self, replica_id: str, address: str, term: Term) -> Renewal:
        """Also forgets replicas whose term is over, and any earlier one at this address."""

    async def give_up(self, replica_id: str, partitions: Sequence[int]) -> None: ...

    async def take(self, replica_id: str, held: Sequence[int], most: int) -> dict[int, int]:
        """Take the replica's own partitions that it does not hold, then those with no live owner.

        Returns their new epochs. No append of an older epoch can land after this.
        """


_C_co = TypeVar("_C_co", bound=LeaseConnection, covariant=True)


class LeaseStore(Protocol[_C_co]):
    def connection(self) -> AbstractAsyncContextManager[_C_co]: ...

    async def remove_replica(self, replica_id: str) -> None: ...

    async def owners(self) -> list[str]:
        """Each partition's live owner's address, or an empty string."""

    async def replicas(self) -> list[str]:
        """The addresses of those that are alive."""
