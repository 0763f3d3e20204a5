-- One row: the database that the table replicas last served, and when.
CREATE TABLE serving (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    origin text NOT NULL,
    timeline text NOT NULL,
    -- Null until a new database is first served.
    served_at timestamptz,
    -- Whether commits waited for a standby then.
    synchronous boolean NOT NULL DEFAULT false,
    -- Around Postgres's last restart, the time in which this database was not served. A replica
    -- that saw it served then has seen commits that are gone, even if another got here first.
    unserved tstzrange
) WITH (fillfactor = 10);

-- What tells this database from a loaded dump of it, and from a promoted standby or a recovered
-- base backup.
CREATE VIEW this_database AS
SELECT concat_ws('/', (pg_control_system()).system_identifier, oid, 'serving'::regclass::oid)
        AS origin,
    left(pg_walfile_name(pg_current_wal_lsn()), 8) AS timeline
FROM pg_database WHERE datname = current_database();

-- Until now nothing was recorded. A schema with no grants has come from a dump. Any other that
-- nobody serves was last served at its newest event, unless it may be a restore: a recovery starts a
-- new timeline, and a dump makes the log's key after all the tables.
INSERT INTO serving (origin, timeline, served_at)
SELECT CASE WHEN dumped THEN 'a dump' ELSE origin END, timeline, CASE
        WHEN dumped THEN 'epoch'
        WHEN EXISTS (SELECT FROM replicas WHERE expires_at > now()) THEN now()
        WHEN newest IS NULL THEN NULL
        WHEN timeline = '00000001' AND newest <= now()
            AND 'events_pkey'::regclass::oid < 'snapshots'::regclass::oid THEN newest
        ELSE 'epoch'
    END
FROM this_database, (
    SELECT relacl IS NULL AND EXISTS (SELECT FROM pg_namespace WHERE nspname = 'riverlog_lobby')
    FROM pg_class WHERE oid = 'events'::regclass
) AS earlier (dumped), (
    SELECT max((SELECT time FROM events WHERE table_id = t.table_id ORDER BY seq DESC LIMIT 1))
    FROM tables t WHERE NOT retired
) AS open_tables (newest);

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
    synchronous boolean NOT NULL DEFAULT false,
    -- The witnesses who have said what they saw.
    testified text[] NOT NULL DEFAULT '{}',
    -- Whether commits are taken to be lost; null while witnesses may still say.
    lost boolean
);
INSERT INTO eras (number, doubt, served_at, witnesses, lost) VALUES (0, 0, now(), '{}', false);

-- The latest era in which the table's log was known to be whole.
ALTER TABLE tables ADD COLUMN era bigint NOT NULL DEFAULT 0;

-- Each replica calls this before it renews its leases, with what it got the last time. Both the
-- era and `served_at` had been committed then, so a database that lacks either has lost commits.
CREATE FUNCTION serve(
    witness text, seen_era text, seen_at timestamptz,
    OUT era eras, OUT served_until timestamptz, OUT is_synchronous boolean
) LANGUAGE plpgsql AS $$
DECLARE
    here this_database;
    was serving;
    new_doubt smallint;
    new_lost boolean;
BEGIN
    SELECT * INTO here FROM this_database;
    is_synchronous := current_setting('synchronous_standby_names') <> ''
        AND current_setting('synchronous_commit') NOT IN ('off', 'local');
    -- The first look takes no lock, as it nearly always finds nothing.
    FOR locked IN 0..1 LOOP
        SELECT * INTO was FROM serving;
        SELECT doubt, lost INTO new_doubt, new_lost
        FROM (VALUES
            (1, was.origin = 'lost commits', 2, true),
            (2, was.origin <> here.origin, 1, true),
            (3, was.timeline <> here.timeline, 1, NULL),
            (4, seen_at > was.served_at OR seen_at <@ was.unserved, 2, true),
            (5, was.served_at < now() - interval '5 minutes'
                AND NOT EXISTS (SELECT FROM replicas WHERE expires_at > now()), 3, false)
        ) AS signs (rank, holds, doubt, lost)
        WHERE holds AND was.served_at IS NOT NULL ORDER BY rank LIMIT 1;
        EXIT WHEN new_doubt IS NULL OR locked = 1;
        PERFORM FROM serving FOR UPDATE;
    END LOOP;

    IF new_doubt IS NOT NULL THEN
        INSERT INTO eras (number, doubt, served_at, synchronous, witnesses, lost)
        SELECT max(number) + 1, new_doubt, was.served_at, was.synchronous,
            -- The addresses in a dump or a copy may by now be anybody's.
            ARRAY(SELECT address FROM replicas WHERE was.origin = here.origin), new_lost
        FROM eras;
    END IF;
    UPDATE serving SET (origin, timeline, served_at, synchronous)
        = (here.origin, here.timeline, greatest(served_at, now()), is_synchronous),
        unserved = CASE
            WHEN new_doubt IS NOT NULL THEN NULL
            WHEN served_at < least(pg_postmaster_start_time(), now())
                THEN tstzrange(served_at, now(), '()')
            ELSE unserved
        END
    WHERE only_row IN (
        SELECT only_row FROM serving
        WHERE new_doubt IS NOT NULL OR served_at IS NULL OR served_at < now() - interval '200 ms'
            OR served_at < pg_postmaster_start_time()
        FOR UPDATE SKIP LOCKED
    );

    -- A replica that served the last era to its end knows whether this one has all that it saw.
    -- With no synchronous standby, another may have seen more, so each of them must say.
    UPDATE eras e SET testified = testified || witness, lost = CASE
        WHEN testimony.lost THEN true
        WHEN e.synchronous OR witnesses <@ (testified || witness) THEN false
    END
    FROM (
        SELECT latest.number, CASE
            WHEN seen.number IS NULL THEN true
            WHEN seen.number + 1 <> latest.number THEN NULL
            WHEN seen_at > latest.served_at THEN true
            WHEN seen_at > latest.served_at - interval '5 seconds' THEN false
        END AS lost
        FROM (SELECT * FROM eras ORDER BY number DESC LIMIT 1) latest
        LEFT JOIN eras seen ON seen.id = seen_era
        WHERE latest.id <> seen_era
    ) testimony
    WHERE e.number = testimony.number AND e.lost IS NOT TRUE
        AND (testimony.lost OR (e.lost IS NULL AND NOT testimony.lost));
    -- Failing that, a new timeline may as well be a recovery to an earlier point in time.
    UPDATE eras e SET lost = true
    WHERE e.lost IS NULL AND began_at < now() - interval '15 seconds';

    SELECT * INTO era FROM eras ORDER BY number DESC LIMIT 1;
    SELECT served_at INTO served_until FROM serving;
END
$$;

-- For the other services: the latest era that began with a restore or a proven loss, and whether
-- there may be a later one that the table service has yet to judge.
CREATE VIEW latest_restore AS
SELECT coalesce((SELECT id FROM eras WHERE lost ORDER BY number DESC LIMIT 1), '') AS id,
    (s.origin, s.timeline) <> (d.origin, d.timeline) OR EXISTS (SELECT FROM eras WHERE lost IS NULL)
        AS undecided
FROM serving s, this_database d;

-- For whoever finds that a commit of theirs is gone. An era that has only just begun is that loss.
CREATE FUNCTION report_loss() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM FROM serving JOIN this_database USING (origin, timeline) FOR UPDATE OF serving;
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

-- It runs with its owner's rights, so a caller's temporary tables must not shadow ours.
DO $$
BEGIN
    EXECUTE 'ALTER FUNCTION report_loss() SET search_path = '
        || quote_ident(current_schema()) || ', pg_temp';
END
$$;
REVOKE ALL ON FUNCTION report_loss() FROM PUBLIC;
