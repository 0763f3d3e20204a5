# A card room for play money on one machine: `riverlog secrets deploy/secrets`, and then
# `docker compose up --build`. Its ports are on loopback, as they have no TLS.
name: riverlog

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *locked-down
  image: riverlog:dev
  # The migration's build makes the image, and no registry has it.
  pull_policy: never
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    nats: {condition: service_started}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9100/readyz')"]
    interval: 5s
    timeout: 5s
    start_period: 60s

x-ports: &ports
  RIVERLOG_LISTEN_ADDRESS: 0.0.0.0:9000
  RIVERLOG_METRICS_ADDRESS: 0.0.0.0:9100

services:
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    env_file: deploy/secrets/postgres.env
    environment: {POSTGRES_USER: riverlog, POSTGRES_DB: riverlog}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=riverlog]
      interval: 2s
      start_period: 60s

  nats:
    image: nats:2.14-alpine
    restart: unless-stopped
    command: [nats-server, --config, /etc/nats/nats.conf]
    env_file: deploy/secrets/nats.env
    volumes: ["./deploy/k8s/nats/nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]

  migrate:
    <<: *locked-down
    image: riverlog:dev
    build: .
    pull_policy: build
    command: [migrate]
    env_file: deploy/secrets/migrate.env
    depends_on:
      postgres: {condition: service_healthy}

  table:
    <<: *service
    command: [serve, table]
    env_file: deploy/secrets/table.env
    environment:
      <<: *ports
      # Replicas need an address each, so this service must not be scaled.
      RIVERLOG_ADVERTISE_ADDRESS: table:9000
      RIVERLOG_WALLET_ADDRESS: wallet:9000

  wallet:
    <<: *service
    command: [serve, wallet]
    env_file: deploy/secrets/wallet.env
    environment:
      <<: *ports
      RIVERLOG_PLAY_MONEY: "true"

  lobby:
    <<: *service
    command: [serve, lobby]
    env_file: deploy/secrets/lobby.env
    environment:
      <<: *ports
      RIVERLOG_TABLE_ADDRESS: table:9000
      RIVERLOG_WALLET_ADDRESS: wallet:9000
      RIVERLOG_TOURNAMENT_ADDRESS: tournament:9000

  tournament:
    <<: *service
    command: [serve, tournament]
    # With an earlier release's secrets, all else runs: see `riverlog secrets --add-missing`.
    env_file: [{path: deploy/secrets/tournament.env, required: false}]
    environment:
      <<: *ports
      # As for the table service, it must not be scaled.
      RIVERLOG_ADVERTISE_ADDRESS: tournament:9000
      RIVERLOG_TABLE_ADDRESS: table:9000
      RIVERLOG_WALLET_ADDRESS: wallet:9000
      RIVERLOG_LOBBY_ADDRESS: lobby:9000

  audit:
    <<: *service
    command: [serve, audit]
    env_file: deploy/secrets/audit.env
    environment:
      <<: *ports
      RIVERLOG_LOBBY_ADDRESS: lobby:9000

  gateway:
    <<: *service
    command: [serve, gateway]
    env_file: deploy/secrets/gateway.env
    environment:
      <<: *ports
      RIVERLOG_HTTP_ADDRESS: 0.0.0.0:8080
      RIVERLOG_TABLE_ADDRESS: table:9000
      RIVERLOG_WALLET_ADDRESS: wallet:9000
      RIVERLOG_LOBBY_ADDRESS: lobby:9000
      RIVERLOG_TOURNAMENT_ADDRESS: tournament:9000
      RIVERLOG_AUDIT_ADDRESS: audit:9000
    ports: ["127.0.0.1:8400:8080", "127.0.0.1:8401:9000"]

volumes:
  postgres:
  nats:
