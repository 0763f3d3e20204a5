-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS unclosed_tables;
CREATE INDEX CONCURRENTLY unclosed_tables ON tables (table_id) WHERE closed_at IS NULL;
