"""Players' names, which the lobby alone keeps."""

from collections.abc import Iterable

from riverlog.internal.v1.directory_pb2 import FindNamesakesRequest
from riverlog.internal.v1.directory_pb2_grpc import DirectoryServiceStub
from riverlog.v1.account_pb2 import GetProfilesRequest, Profile
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S

_IDS_PER_CALL = 200


class PlayerNames:
    def __init__(self, host: Host, lobby_address: str) -> None:
        channel = host.channel(lobby_address)
        self._lobby = AccountServiceStub(channel)
        self._directory = DirectoryServiceStub(channel)
        self._credential = host.credential

    async def of(self, player_ids: Iterable[str], caller: Caller) -> dict[str, Profile]:
        """A profile for every id; one that the lobby does not know has no name."""
        profiles = {player_id: Profile(player_id=player_id) for player_id in player_ids}
        wanted = list(profiles)
        for start in range(0, len(wanted), _IDS_PER_CALL):
            answer = await self._lobby.GetProfiles(
                GetProfilesRequest(player_ids=wanted[start : start + _IDS_PER_CALL]),
                metadata=self._credential.metadata(caller),
                timeout=CALL_TIMEOUT_S,
            )
            profiles.update({profile.player_id: profile for profile in answer.profiles})
        return profiles

    async def fill_in(self, profiles: Iterable[Profile], caller: Caller) -> None:
        """Each has only its id so far."""
        nameless = list(profiles)
        named = await self.of((profile.player_id for profile in nameless), caller)
        for profile in nameless:
            profile.CopyFrom(named[profile.player_id])

    async def holders(self, name: str, caller: Caller) -> list[str]:
        """The ids of the accounts that have the name. The lobby tells only staff."""
        answer = await self._directory.FindNamesakes(
            FindNamesakesRequest(player_name=name),
            metadata=self._credential.metadata(caller),
            timeout=CALL_TIMEOUT_S,
        )
        return list(answer.player_ids)
