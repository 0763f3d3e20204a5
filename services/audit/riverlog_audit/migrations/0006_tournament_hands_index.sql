-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS hands_by_tournament;
CREATE INDEX CONCURRENTLY hands_by_tournament ON hands (tournament_id, ended_ms)
    WHERE tournament_id IS NOT NULL;
