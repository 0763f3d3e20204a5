"""How far the logs had come that this replica has let go, until it learns of another owner.

A database that goes back in time forgets its leases too. So these are the only evidence that a
log has all of what its last owner showed to anyone.
"""

from collections.abc import Collection, Mapping

from riverlog.ids import partition_of
from riverlog_runtime.owned_log.log import Head


class FormerHeads:
    def __init__(self) -> None:
        self.of_this_era: dict[str, Head] = {}
        self.of_last_era: Mapping[str, Head] = {}
        self.served_last_era = False

    def keep_only(self, partitions: Collection[int]) -> None:
        """The other partitions have gone to replicas that may have written on."""
        ours = set(partitions)
        self.of_this_era = {
            log_id: head
            for log_id, head in self.of_this_era.items()
            if partition_of(log_id) in ours
        }

    def begin_era(self) -> None:
        self.of_last_era, self.of_this_era = self.of_this_era, {}
        self.served_last_era = True
