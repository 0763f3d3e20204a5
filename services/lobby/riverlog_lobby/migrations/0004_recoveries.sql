-- A table's log can go back, so its pictures are ordered by the time of their latest recovery
-- first, and by `seq` only then. 0 stands for no recovery.
ALTER TABLE tables ADD COLUMN recovery_ms bigint NOT NULL DEFAULT 0;

-- The recovery that `after_seq` was counted under.
ALTER TABLE bindings ADD COLUMN after_recovery_ms bigint NOT NULL DEFAULT 0;
