-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS payments;
CREATE INDEX CONCURRENTLY payments ON answers (transaction_id)
    WHERE scope = 'cashier';
DROP INDEX CONCURRENTLY IF EXISTS payments_of_player;
CREATE INDEX CONCURRENTLY payments_of_player ON answers (player_id, transaction_id)
    WHERE scope = 'cashier';
DROP INDEX CONCURRENTLY IF EXISTS payments_of_actor;
CREATE INDEX CONCURRENTLY payments_of_actor ON answers (actor, transaction_id)
    WHERE scope = 'cashier';
DROP INDEX CONCURRENTLY IF EXISTS rake_accounts;
CREATE INDEX CONCURRENTLY rake_accounts ON accounts (account_id)
    WHERE kind = 'rake';
