-- The audit service sets this once a retired table is verified, indexed and signed to its end. It
-- finds its work among the others, so closed tables cost it nothing.
ALTER TABLE tables ADD COLUMN audited boolean NOT NULL DEFAULT false;
CREATE INDEX tables_to_audit ON tables (retired, partition) WHERE NOT audited;

CREATE OR REPLACE VIEW log_tables AS
SELECT table_id, retired,
    coalesce((SELECT max(seq) FROM events e WHERE e.table_id = t.table_id), 0) AS head,
    partition, audited
FROM tables t;
