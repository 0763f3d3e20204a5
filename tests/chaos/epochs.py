"""Evidence, kept apart from the table service's own fence, that no stale owner wrote a row.

Whenever a lease's epoch grows, a trigger notes how far each table of the partition has got. Any
row beyond that point must carry the new epoch or a later one.
"""

RECORDER = """
CREATE SCHEMA chaos;
CREATE TABLE chaos.epochs (partition smallint, epoch bigint, heads jsonb);
CREATE FUNCTION chaos.note_epoch() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    INSERT INTO chaos.epochs
    SELECT NEW.partition, NEW.epoch, jsonb_object_agg(
        t.table_id, (SELECT max(seq) FROM riverlog_table.events e WHERE e.table_id = t.table_id)
    )
    FROM riverlog_table.tables t WHERE t.partition = NEW.partition;
    RETURN NULL;
END
$$;
CREATE TRIGGER note_epoch AFTER UPDATE OF epoch ON riverlog_table.leases
    FOR EACH ROW EXECUTE FUNCTION chaos.note_epoch();
"""

STALE_ROWS = """
SELECT DISTINCT written.table_id, written.last_seq, written.epoch
FROM (
    SELECT table_id, epoch, max(seq) AS last_seq FROM riverlog_table.events GROUP BY 1, 2
) written
JOIN riverlog_table.tables t USING (table_id)
JOIN chaos.epochs later ON later.partition = t.partition AND later.epoch > written.epoch
WHERE written.last_seq > coalesce((later.heads ->> written.table_id)::bigint, 0)
"""

STARTS = """
SELECT min(seq - event_count + 1) FROM riverlog_table.events WHERE table_id = %s GROUP BY epoch
"""
TAKEOVERS = "SELECT count(*) FROM chaos.epochs, jsonb_object_keys(heads)"
