-- What a registered name looks like: see `lookalikes.py`. Null until the lobby has worked it out.
ALTER TABLE players ADD COLUMN name_skeleton text COLLATE "C";

-- Whether the password would do for staff. Null until the lobby has seen it.
ALTER TABLE players ADD COLUMN strong_password boolean;

-- The latest restore when the session began. With a password, it is good for no later one.
ALTER TABLE sessions ADD COLUMN restore_id text NOT NULL DEFAULT '';

-- The restores that the lobby has learnt of.
CREATE TABLE restores (
    restore_id text PRIMARY KEY,
    -- No access token from before it expires later than this, and every newer one does.
    old_tokens_expire_ms bigint NOT NULL,
    sessions_ended boolean NOT NULL DEFAULT false
);
