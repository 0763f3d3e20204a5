-- What keeps a quick seat away. An older row's `no_pauses` is null until its picture is next seen.
ALTER TABLE tables
    ADD COLUMN paused boolean NOT NULL DEFAULT false,
    ADD COLUMN no_pauses boolean;

-- For a move: the table that it leaves, and a time before the player was seen to sit there.
ALTER TABLE bindings
    ADD COLUMN from_table_id text COLLATE "C",
    ADD COLUMN asked_at timestamptz,
    -- When the command was bound to `table_id`.
    ADD COLUMN bound_at timestamptz;
