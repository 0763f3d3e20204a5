-- The replicas share out the partitions of table ids, as the table service's do.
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

-- How far each job has come in a table's log; -1 until it has looked. The row goes when the table
-- is marked `audited`. The cashier's chain has an empty id.
CREATE TABLE progress (
    indexed_seq bigint NOT NULL DEFAULT -1,
    -- Up to here the ledger has answered every event, and whatever was found is in `findings`.
    verified_seq bigint NOT NULL DEFAULT -1,
    -- The head that was last signed, or refused with a finding.
    signed_seq bigint NOT NULL DEFAULT -1,
    table_id text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 50);
DROP TABLE marks;

-- Each partition's latest pass over its tables. `after_id` is null once that is over.
CREATE TABLE sweeps (
    partition smallint PRIMARY KEY,
    started_ms bigint NOT NULL DEFAULT 0,
    after_id text COLLATE "C"
) WITH (fillfactor = 20);
INSERT INTO sweeps (partition) SELECT generate_series(0, 255);

-- One row: the latest pass over what belongs to no table. `stage` is null once that is over.
CREATE TABLE ledger_sweep (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    started_ms bigint NOT NULL DEFAULT 0,
    stage text,
    -- The last checkpoint, link, transaction or account that the stage has dealt with.
    after bigint NOT NULL DEFAULT 0,
    -- The last transaction whose entries are in `entry_sums`.
    summed bigint NOT NULL DEFAULT 0
);
INSERT INTO ledger_sweep DEFAULT VALUES;

-- No index finds an account's entries, so a pass adds them up here. Sums of zero are left out.
CREATE TABLE entry_sums (account_id bigint PRIMARY KEY, total numeric NOT NULL);

-- A replica of the first release cannot read the migrated log, and takes that for damage. It does
-- not fill this column, so it records no more; what it has just recorded is taken back.
ALTER TABLE findings ADD COLUMN log_format smallint,
    ADD CONSTRAINT finder_can_read_the_log CHECK (log_format IS NOT NULL) NOT VALID;
DELETE FROM findings WHERE reason LIKE '% failed on what is stored, with UndefinedTable';

CREATE INDEX heads_by_checkpoint ON heads (checkpoint);

-- How far each table's log has been verified, indexed and signed, with no finding at the table.
CREATE VIEW cleared AS
SELECT t.table_id, t.partition, t.audited, CASE
        WHEN EXISTS (SELECT FROM findings f WHERE f.table_id = t.table_id COLLATE "default") THEN 0
        WHEN t.audited THEN coalesce((SELECT seq FROM heads h WHERE h.table_id = t.table_id), 0)
        ELSE greatest(0, (
            SELECT least(p.indexed_seq, p.verified_seq, h.seq)
            FROM progress p JOIN heads h USING (table_id) WHERE p.table_id = t.table_id
        ))
    END AS seq
FROM riverlog_table.log_tables t;
