"""The services of one simulated card room, each built by its own `wire` on a simulated host."""

from functools import partial

from riverlog_audit.settings import AuditSettings
from riverlog_gateway.main import wire as wire_gateway
from riverlog_gateway.settings import GatewaySettings
from riverlog_lobby.settings import LobbySettings
from riverlog_runtime.crypto.keys import KEY_BYTES, KeyRing
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_table.settings import TableServiceSettings
from riverlog_tournament.settings import TournamentSettings
from riverlog_wallet.settings import WalletSettings
from tests.simulator.stores import audit, lobby, table, tournament, wallet
from tests.simulator.world.host import SimulatedHost

TABLES = ("table-0", "table-1")
GATEWAYS = ("gateway-0", "gateway-1")
LOBBIES = ("lobby-0", "lobby-1")
AUDITS = ("audit-0", "audit-1")
NAMES = (*TABLES, *GATEWAYS, "wallet", *LOBBIES, *AUDITS)
TOURNAMENTS = ("tournament-0", "tournament-1")
NAMES_FOR_TOURNAMENTS = (*NAMES, *TOURNAMENTS)
PUBLIC_ADDRESS = "gateway:1"
IDLE_S = 45
"""After which an empty table closes. Longer than any fault."""
SWEEP_INTERVAL_S = 40

_WIRES = {
    "table": table.wire_in_memory,
    "wallet": wallet.wire_in_memory,
    "lobby": lobby.wire_in_memory,
    "gateway": wire_gateway,
    "audit": audit.wire_in_memory,
    "tournament": tournament.wire_in_memory,
}


class Cluster:
    def __init__(self, world, timing, names=NAMES):
        self.world, self.names = world, names
        self.hosts = {}
        self.ended = []
        """Every host that has been replaced."""
        dice = world.dice("keys")
        rings = [KeyRing({"k": dice.randbytes(KEY_BYTES)}) for _ in range(4)]
        self.deck_keys, hole_card_keys, token_keys, self.checkpoint_keys = rings
        database = {"postgres_dsn": "unused"}
        peers = {"table_address": "table-0:1,table-1:1", "wallet_address": "wallet:1"}
        optional = {"tournament_address": "tournament:1"} if TOURNAMENTS[0] in names else {}
        room = {"room_id": "r", "name": "R", "min_stake": 500, "max_stake": 500}
        self._settings = {
            "table": partial(
                TableServiceSettings,
                **database,
                wallet_address="wallet:1",
                deck_keys=self.deck_keys.to_setting(),
                hole_card_keys=hole_card_keys.to_setting(),
            ),
            # A grant that is less than most buy-ins, so that holds are refused often.
            "wallet": partial(WalletSettings, **database, play_money=True, welcome_grant=30_000),
            "lobby": partial(
                LobbySettings,
                **database,
                **peers,
                token_signing_keys=token_keys.to_setting(),
                access_token_s=120,
                rooms=[room],
                timing={**timing, "idle_ms": IDLE_S * 1000},
            ),
            "audit": partial(
                AuditSettings,
                **database,
                lobby_address="lobby:1",
                checkpoint_keys=self.checkpoint_keys.to_setting(),
                deck_keys=self.deck_keys.to_setting(),
                checkpoint_interval_s=3,
                sweep_interval_s=SWEEP_INTERVAL_S,
            ),
            "tournament": partial(TournamentSettings, **database, **peers, lobby_address="lobby:1"),
            "gateway": partial(
                GatewaySettings,
                **optional,
                **peers,
                lobby_address="lobby:1",
                audit_address="audit:1",
                token_public_keys=public_ring(token_keys).to_setting(),
                hole_card_keys=hole_card_keys.to_setting(),
                sign_ins_per_minute=100_000,
            ),
        }
        world.network.balanced[PUBLIC_ADDRESS] = [f"{name}:1" for name in GATEWAYS]
        world.network.replicated["lobby:1"] = [f"{name}:1" for name in LOBBIES]
        world.network.replicated["tournament:1"] = [f"{name}:1" for name in TOURNAMENTS]

    def start(self, name):
        service = name.partition("-")[0]
        if name in self.hosts:
            self.ended.append(self.hosts[name])
        settings = self._settings[service](
            listen_address=f"{name}:1", service_token="s" * 32, nats_url="unused"
        )
        dice = self.world.dice(f"{name}/{len(self.ended)}")
        self.hosts[name] = SimulatedHost(self.world, service, name, settings, dice)
        self.hosts[name].start(partial(_WIRES[service], settings))

    def crashes(self):
        """The exceptions that would have ended a real process."""
        return [fault for host in (*self.ended, *self.hosts.values()) for fault in host.faults]
