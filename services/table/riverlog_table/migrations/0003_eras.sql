-- What tells one database from a restore, a copy or a promoted standby of it.
CREATE FUNCTION database_identity(OUT origin text, OUT timeline text) LANGUAGE sql AS $$
    SELECT (pg_control_system()).system_identifier || '/' || oid,
        left(pg_walfile_name(pg_current_wal_lsn()), 8)
    FROM pg_database WHERE datname = current_database()
$$;

-- One row: the database that the table replicas last served, and when.
CREATE TABLE serving (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    origin text NOT NULL,
    timeline text NOT NULL,
    served_at timestamptz NOT NULL
) WITH (fillfactor = 10);

-- A database that holds tables and that nobody serves may be a restore, for all that it shows.
INSERT INTO serving (origin, timeline, served_at)
SELECT origin, timeline, CASE
        WHEN EXISTS (SELECT FROM replicas WHERE expires_at > now()) THEN now()
        WHEN EXISTS (SELECT FROM tables WHERE NOT retired) THEN 'epoch'
        ELSE 'infinity'
    END
FROM database_identity();

-- An era begins whenever the database may have gone back in time. Every table's log is then in
-- doubt, until a former owner vouches for it or the table has recovered.
CREATE TABLE eras (
    number bigint PRIMARY KEY,
    -- Random, so that it also differs from that of any era which was lost.
    id text NOT NULL DEFAULT gen_random_uuid(),
    began_at timestamptz NOT NULL DEFAULT now(),
    -- A value of `riverlog.v1.Doubt`.
    doubt smallint NOT NULL,
    -- When the database had last been served, and by the replicas at which addresses.
    served_at timestamptz NOT NULL,
    witnesses text[] NOT NULL,
    -- Whether commits are taken to be lost; null while witnesses may still say.
    lost boolean
);
INSERT INTO eras (number, doubt, served_at, witnesses, lost) VALUES (0, 0, now(), '{}', false);

-- The latest era in which the table's log was known to be whole.
ALTER TABLE tables ADD COLUMN era bigint NOT NULL DEFAULT 0;

-- For the other services: the latest era that began with a restore or a proven loss, and whether
-- there may be a later one that the table service has yet to judge.
CREATE VIEW latest_restore AS
SELECT coalesce((SELECT id FROM eras WHERE lost ORDER BY number DESC LIMIT 1), '') AS id,
    (s.origin, s.timeline) <> (d.origin, d.timeline) OR EXISTS (SELECT FROM eras WHERE lost IS NULL)
        AS undecided
FROM serving s, database_identity() d;

-- For whoever finds that a commit of theirs is gone. An era that has only just begun is that loss.
CREATE FUNCTION report_loss() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM FROM serving JOIN database_identity() USING (origin, timeline) FOR UPDATE OF serving;
    IF FOUND THEN
        UPDATE eras SET lost = true
        WHERE number = (SELECT max(number) FROM eras WHERE number > 0)
            AND began_at > now() - interval '1 minute';
    END IF;
    IF NOT FOUND THEN
        UPDATE serving SET origin = 'lost commits';
    END IF;
END
$$;

DO $$
BEGIN
    EXECUTE 'ALTER FUNCTION report_loss() SET search_path = '
        || quote_ident(current_schema()) || ', pg_temp';
END
$$;
REVOKE ALL ON FUNCTION report_loss() FROM PUBLIC;
