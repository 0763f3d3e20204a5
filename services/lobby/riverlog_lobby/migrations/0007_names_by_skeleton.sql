-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS names_by_skeleton;
CREATE INDEX CONCURRENTLY names_by_skeleton ON players (name_skeleton)
    WHERE password_hash IS NOT NULL;
