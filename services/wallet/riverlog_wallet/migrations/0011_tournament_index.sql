-- transactional: false
-- An entry is taken once and has one prize, whatever numbers a tournament gives its records.
DROP INDEX CONCURRENTLY IF EXISTS once_per_tournament;
CREATE UNIQUE INDEX CONCURRENTLY once_per_tournament ON transactions (reference, kind)
    WHERE kind IN ('entry_taken', 'prize', 'fee_refund', 'guarantee', 'guarantee_return', 'fees');
