-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS players_by_name_piece;
CREATE INDEX CONCURRENTLY players_by_name_piece ON players USING gin (name_pieces(bare_name(name_key)))
    WITH (gin_pending_list_limit = 256);
DROP INDEX CONCURRENTLY IF EXISTS staff;
CREATE INDEX CONCURRENTLY staff ON players (name_key) WHERE role <> 1;
DROP INDEX CONCURRENTLY IF EXISTS breaks;
CREATE INDEX CONCURRENTLY breaks ON players (break_taken_at) WHERE break_taken_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS actions_by_target;
CREATE INDEX CONCURRENTLY actions_by_target ON admin_actions (target, action_id);
ALTER TABLE players VALIDATE CONSTRAINT players_role_check;
