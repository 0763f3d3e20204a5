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
-- is marked `audited`.
CREATE TABLE progress (
    indexed_seq bigint NOT NULL DEFAULT -1,
    -- Up to here the ledger has answered every event, and whatever was found is in `findings`.
    verified_seq bigint NOT NULL DEFAULT -1,
    -- The head that was last signed, or refused with a finding.
    signed_seq bigint NOT NULL DEFAULT -1,
    table_id text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 50);
INSERT INTO progress
SELECT coalesce(max(seq) FILTER (WHERE job = 'index'), -1),
    coalesce(max(seq) FILTER (WHERE job = 'verify'), -1),
    coalesce(max(seq) FILTER (WHERE job = 'sign'), -1), table_id
FROM marks WHERE table_id <> '' GROUP BY table_id;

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
