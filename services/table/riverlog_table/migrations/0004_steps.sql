-- A row holds the events of one step: `seq`, `hand` and `hash` are its last event's, and `type`
-- names those that are searched for. `riverlog.log` defines the payload. With no count, a row is
-- the first release's: one whole event, and its type.
ALTER TABLE events ADD COLUMN event_count smallint;

DROP VIEW log_events;
CREATE VIEW log_rows AS
SELECT table_id, seq, event_count, hand, type AS types,
    CASE WHEN isfinite(time) THEN round(extract(epoch FROM time) * 1000)::bigint ELSE 0 END
        AS time_ms,
    payload, hash
FROM events;

-- The connection that last renewed a lease, and from when its end counts as the replica's.
ALTER TABLE replicas
    ADD COLUMN disconnected_at timestamptz, ADD COLUMN server timestamptz, ADD COLUMN backend integer;
