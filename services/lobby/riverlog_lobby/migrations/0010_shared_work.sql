-- The replicas share out the partitions. These two are as `riverlog_runtime.partitions` needs them.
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

-- An outbox: each row says that a player's places have changed, and are yet to be announced.
CREATE TABLE place_changes (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    player_id text COLLATE "C" NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now()
);

-- A function, so that one round trip can lock a table's row first and see its places only then.
CREATE FUNCTION write_tables(pictures jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    p record;
BEGIN
    -- Replicas lock rows in the order of their ids, so they cannot deadlock.
    FOR p IN
        SELECT * FROM jsonb_to_recordset(pictures) AS (
            table_id text, creator_id text, recovery_ms bigint, seq bigint, digest bytea,
            free_seats int, waiting int, paused bool, closed bool, settings bytea, room_id text,
            stake bigint, seats int, min_buy_in bigint, max_buy_in bigint, private bool,
            no_pauses bool, positions jsonb
        )
        ORDER BY table_id COLLATE "C"
    LOOP
        INSERT INTO tables AS t (
            table_id, creator_id, recovery_ms, seq, digest, free_seats, waiting, paused, closed_at,
            settings, room_id, stake, seats, min_buy_in, max_buy_in, private, no_pauses
        )
        VALUES (
            p.table_id, p.creator_id, p.recovery_ms, p.seq, p.digest, p.free_seats, p.waiting,
            p.paused, CASE WHEN p.closed THEN now() END, p.settings, p.room_id, p.stake, p.seats,
            p.min_buy_in, p.max_buy_in, p.private, p.no_pauses
        )
        ON CONFLICT (table_id) DO UPDATE SET
            creator_id = p.creator_id, recovery_ms = p.recovery_ms, seq = p.seq, digest = p.digest,
            free_seats = p.free_seats, waiting = p.waiting, paused = p.paused,
            no_pauses = p.no_pauses,
            closed_at = CASE WHEN p.closed THEN coalesce(t.closed_at, now()) END
        WHERE (p.recovery_ms, p.seq, p.digest <> t.digest) > (t.recovery_ms, t.seq, false);
        CONTINUE WHEN NOT FOUND;

        WITH gone AS (
            DELETE FROM places WHERE table_id = p.table_id AND NOT p.positions ? player_id
            RETURNING player_id
        ), changed AS (
            INSERT INTO places AS kept (
                table_id, player_id, seat, status, deadline_ms, waiting_position
            )
            SELECT p.table_id, key, seat, status, deadline_ms, waiting_position
            FROM jsonb_each(p.positions), jsonb_to_record(value)
                AS (seat int, status int, deadline_ms bigint, waiting_position int)
            ON CONFLICT (table_id, player_id) DO UPDATE SET
                seat = excluded.seat, status = excluded.status,
                deadline_ms = excluded.deadline_ms, waiting_position = excluded.waiting_position
            WHERE kept IS DISTINCT FROM excluded
            RETURNING player_id
        )
        INSERT INTO place_changes (player_id) TABLE gone UNION ALL TABLE changed;
    END LOOP;
END
$$;
