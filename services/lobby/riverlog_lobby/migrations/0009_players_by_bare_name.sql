-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS players_by_bare_name;
CREATE INDEX CONCURRENTLY players_by_bare_name ON players (bare_name(name_key))
    WHERE deleted_at IS NULL;
