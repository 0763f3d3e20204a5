-- Leases and logs have the table service's shape, as the same code keeps them. Here a row of
-- `tables` is a tournament, and `hand` holds its level.
CREATE TABLE replicas (
    replica_id text PRIMARY KEY,
    address text NOT NULL,
    expires_at timestamptz NOT NULL,
    disconnected_at timestamptz,
    server timestamptz,
    backend integer
);

CREATE TABLE leases (
    partition smallint PRIMARY KEY CHECK (partition BETWEEN 0 AND 255),
    replica_id text,
    epoch bigint NOT NULL DEFAULT 0
);
INSERT INTO leases (partition) SELECT generate_series(0, 255);

CREATE TABLE tables (
    table_id text COLLATE "C" PRIMARY KEY,
    partition smallint NOT NULL,
    published_seq bigint NOT NULL DEFAULT 0,
    paid_seq bigint NOT NULL DEFAULT 0,
    era bigint NOT NULL DEFAULT 0,
    retired boolean NOT NULL DEFAULT false,
    audited boolean NOT NULL DEFAULT false
);
CREATE INDEX tables_in_play ON tables (partition) WHERE NOT retired;
CREATE INDEX tables_to_audit ON tables (retired, partition) WHERE NOT audited;

CREATE TABLE events (
    seq bigint NOT NULL CHECK (seq > 0),
    hand bigint NOT NULL,
    time timestamptz NOT NULL,
    epoch bigint NOT NULL,
    event_count smallint NOT NULL,
    table_id text COLLATE "C" NOT NULL,
    type text NOT NULL,
    payload bytea NOT NULL,
    hash bytea NOT NULL CHECK (length(hash) = 32),
    PRIMARY KEY (table_id, seq)
);

-- A cache: any row may be deleted at any time.
CREATE TABLE snapshots (
    table_id text COLLATE "C" PRIMARY KEY,
    seq bigint NOT NULL,
    hash bytea NOT NULL,
    format text NOT NULL,
    state bytea NOT NULL
);

CREATE VIEW log_rows AS
SELECT table_id, seq, event_count, hand, type AS types,
    CASE WHEN isfinite(time) THEN round(extract(epoch FROM time) * 1000)::bigint ELSE 0 END
        AS time_ms,
    payload, hash
FROM events;

CREATE VIEW log_tables AS
SELECT table_id, retired,
    coalesce((SELECT max(seq) FROM events e WHERE e.table_id = t.table_id), 0) AS head,
    partition, audited
FROM tables t;

-- The lists. They follow the logs, and `seq` keeps a former owner's late write from undoing a newer.
CREATE TABLE listings (
    seq bigint NOT NULL,
    -- A sit-and-go has the time of its announcement.
    starts_ms bigint NOT NULL,
    ended_ms bigint NOT NULL,
    status smallint NOT NULL,
    tournament_id text COLLATE "C" PRIMARY KEY,
    creator_id text COLLATE "C" NOT NULL,
    -- Empty for a public tournament.
    invitation_hash bytea NOT NULL,
    -- A serialised `riverlog.v1.TournamentListing`.
    listing bytea NOT NULL
);
CREATE INDEX coming ON listings (starts_ms, tournament_id)
    WHERE invitation_hash = '' AND ended_ms = 0;
CREATE INDEX past ON listings (ended_ms, tournament_id) WHERE invitation_hash = '' AND ended_ms > 0;
CREATE INDEX invitations ON listings (invitation_hash) WHERE invitation_hash <> '';
CREATE INDEX hosted ON listings (creator_id) WHERE invitation_hash <> '' AND ended_ms = 0;

CREATE VIEW listings_view AS
SELECT tournament_id, invitation_hash <> '' AS private, status, starts_ms, ended_ms, listing
FROM listings;

CREATE TABLE entries (
    seq bigint NOT NULL,
    entered_ms bigint NOT NULL,
    refunded boolean NOT NULL,
    -- Whether its place is final, and the wallet has all that it is owed.
    settled boolean NOT NULL,
    entry_id text COLLATE "C" PRIMARY KEY,
    tournament_id text COLLATE "C" NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    -- A serialised `riverlog.v1.Entry`.
    entry bytea NOT NULL
);
CREATE INDEX entries_of_a_player ON entries (player_id, entered_ms, entry_id) WHERE NOT refunded;
