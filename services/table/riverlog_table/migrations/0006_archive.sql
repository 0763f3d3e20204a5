-- One row, once rows have left for an archive: its id, which the archive holds too.
CREATE TABLE archive (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id bytea NOT NULL CHECK (length(id) = 16)
);
CREATE VIEW log_archive AS SELECT id FROM archive;

-- The catalogue. A table's objects hold the start of its log, and `events` the rest.
CREATE TABLE objects (
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    first_ms bigint NOT NULL,
    last_ms bigint NOT NULL,
    size integer NOT NULL CHECK (size > 0),
    table_id text COLLATE "C" NOT NULL,
    -- The SHA-256 of the object.
    digest bytea NOT NULL CHECK (length(digest) = 32),
    -- Of its last event.
    last_hash bytea NOT NULL,
    PRIMARY KEY (table_id, last_seq)
);
CREATE VIEW log_objects AS
SELECT table_id, first_seq, last_seq, first_ms, last_ms, size, digest, last_hash FROM objects;

-- The archiver looks at a table once this time is older than its age. Null when nothing is left to
-- archive, so that such tables cost it nothing.
ALTER TABLE tables ADD COLUMN waiting_since_ms bigint DEFAULT 0;
CREATE INDEX tables_to_archive ON tables (waiting_since_ms) WHERE waiting_since_ms IS NOT NULL;

-- Rows from `kept_seq` on must stay: the last, and those that an owner loads, publishes or pays from.
CREATE VIEW archive_queue AS
SELECT table_id, partition, retired, waiting_since_ms, CASE
        WHEN retired THEN (SELECT coalesce(max(seq), 0) FROM events e WHERE e.table_id = t.table_id)
        ELSE least(published_seq, paid_seq, coalesce((
            SELECT seq FROM snapshots s JOIN events USING (table_id, seq, hash)
            WHERE s.table_id = t.table_id
        ), 0))
    END AS kept_seq
FROM tables t;

-- The only way in which a row leaves the log. It drops a table's oldest rows, up to the one that
-- ends in `end_seq` and `end_hash`, and records the object that holds them. If the log is not as
-- the caller saw it, or the rows must stay, it does nothing and returns false.
CREATE FUNCTION drop_archived(
    archive_id bytea, log_id text, start_seq bigint, end_seq bigint, end_hash bytea,
    row_count integer, object_size integer, object_digest bytea
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER STRICT AS $$
DECLARE
    limits archive_queue;
    span record;
BEGIN
    -- One caller at a time for each table. Its owner takes no such lock, so play never waits.
    PERFORM pg_advisory_xact_lock(hashtext('riverlog archive'), hashtext(log_id));
    SELECT * INTO limits FROM archive_queue WHERE table_id = log_id;
    IF NOT FOUND OR end_seq >= limits.kept_seq OR row_count NOT BETWEEN 1 AND 2000
        OR start_seq <> (SELECT coalesce(max(last_seq), 0) + 1 FROM objects WHERE table_id = log_id)
        OR NOT EXISTS (
            SELECT FROM events WHERE table_id = log_id AND seq = end_seq AND hash = end_hash
        )
    THEN
        RETURN false;
    END IF;
    SELECT count(*) AS rows, sum(coalesce(event_count, 1)) AS events,
        min(time_ms) AS first_ms, max(time_ms) AS last_ms
    INTO span FROM log_rows WHERE table_id = log_id AND seq <= end_seq;
    IF (span.rows, span.events) <> (row_count, end_seq - start_seq + 1) THEN
        RETURN false;
    END IF;
    INSERT INTO archive (id) VALUES (archive_id) ON CONFLICT DO NOTHING;
    IF archive_id <> (SELECT id FROM archive) THEN
        RETURN false;
    END IF;

    INSERT INTO objects VALUES (
        start_seq, end_seq, span.first_ms, span.last_ms, object_size, log_id, object_digest, end_hash
    );
    DELETE FROM events WHERE table_id = log_id AND seq <= end_seq;
    -- Without its snapshot, a look at a closed table replays its whole log. So a very long one
    -- keeps it, for a few bytes a hand.
    IF limits.retired AND limits.kept_seq < 50000
        AND NOT EXISTS (SELECT FROM events WHERE table_id = log_id AND seq < limits.kept_seq)
    THEN
        DELETE FROM snapshots WHERE table_id = log_id;
    END IF;
    RETURN true;
END
$$;

-- It runs with its owner's rights, so a caller's temporary tables must not shadow ours.
DO $$
BEGIN
    EXECUTE 'ALTER FUNCTION drop_archived SET search_path = '
        || quote_ident(current_schema()) || ', pg_temp';
END
$$;
REVOKE ALL ON FUNCTION drop_archived FROM PUBLIC;

-- By default a fifth of the log would have to be dead before its space was used again. And giving
-- the file's end back to the system takes a lock that every append would wait for.
ALTER TABLE events SET (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);
