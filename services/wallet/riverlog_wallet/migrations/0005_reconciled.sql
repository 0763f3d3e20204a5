-- The restores after which an operator has said that the payments are reconciled.
CREATE TABLE reconciled (
    restore_id text PRIMARY KEY,
    time_ms bigint NOT NULL,
    actor text COLLATE "C" NOT NULL
);
