-- The row of a tournament's table is made from its first picture, and is only there for its places.
-- It also has `private` set, which keeps it out of the list's index and away from quick seats.
ALTER TABLE tables ADD COLUMN tournament boolean NOT NULL DEFAULT false;

-- The player has taken a break, and may have entries in tournaments that have not started.
CREATE TABLE entry_checks (
    player_id text COLLATE "C" PRIMARY KEY REFERENCES players,
    due_at timestamptz NOT NULL DEFAULT now(),
    -- How many checks have gone through.
    passed smallint NOT NULL DEFAULT 0
);
CREATE INDEX entry_checks_by_time ON entry_checks (due_at);

CREATE OR REPLACE FUNCTION write_tables(pictures jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    p record;
BEGIN
    -- Replicas lock rows in the order of their ids, so they cannot deadlock.
    FOR p IN
        SELECT * FROM jsonb_to_recordset(pictures) AS (
            table_id text, creator_id text, recovery_ms bigint, seq bigint, digest bytea,
            free_seats int, waiting int, paused bool, closed bool, settings bytea, room_id text,
            stake bigint, seats int, min_buy_in bigint, max_buy_in bigint, private bool,
            no_pauses bool, options bytea, game smallint, tournament bool, positions jsonb
        )
        ORDER BY table_id COLLATE "C"
    LOOP
        INSERT INTO tables AS t (
            table_id, creator_id, recovery_ms, seq, digest, free_seats, waiting, paused, closed_at,
            settings, room_id, stake, seats, min_buy_in, max_buy_in, private, no_pauses,
            options, game, tournament
        )
        VALUES (
            p.table_id, p.creator_id, p.recovery_ms, p.seq, p.digest, p.free_seats, p.waiting,
            p.paused, CASE WHEN p.closed THEN now() END, p.settings, p.room_id, p.stake, p.seats,
            p.min_buy_in, p.max_buy_in, p.private, p.no_pauses,
            coalesce(p.options, ''), coalesce(p.game, 1), coalesce(p.tournament, false)
        )
        ON CONFLICT (table_id) DO UPDATE SET
            creator_id = p.creator_id, recovery_ms = p.recovery_ms, seq = p.seq, digest = p.digest,
            free_seats = p.free_seats, waiting = p.waiting, paused = p.paused,
            no_pauses = p.no_pauses,
            -- A tournament's blinds change, and the row may be from a lobby that knew no tournaments.
            settings = CASE WHEN p.tournament THEN p.settings ELSE t.settings END,
            private = t.private OR p.tournament IS TRUE,
            tournament = t.tournament OR p.tournament IS TRUE,
            closed_at = CASE WHEN p.closed THEN coalesce(t.closed_at, now()) END
        WHERE (p.recovery_ms, p.seq, p.digest <> t.digest) > (t.recovery_ms, t.seq, false);
        CONTINUE WHEN NOT FOUND;

        WITH gone AS (
            DELETE FROM places WHERE table_id = p.table_id AND NOT p.positions ? player_id
            RETURNING player_id
        ), changed AS (
            INSERT INTO places AS kept (
                table_id, player_id, seat, status, deadline_ms, waiting_position, removed
            )
            SELECT p.table_id, key, seat, status, deadline_ms, waiting_position,
                coalesce(removed, false)
            FROM jsonb_each(p.positions), jsonb_to_record(value)
                AS (seat int, status int, deadline_ms bigint, waiting_position int, removed bool)
            ON CONFLICT (table_id, player_id) DO UPDATE SET
                seat = excluded.seat, status = excluded.status,
                deadline_ms = excluded.deadline_ms, waiting_position = excluded.waiting_position,
                removed = excluded.removed
            WHERE kept IS DISTINCT FROM excluded
            RETURNING player_id
        )
        INSERT INTO place_changes (player_id) TABLE gone UNION ALL TABLE changed;
    END LOOP;
END
$$;
