-- The index of finished hands stays when their log is archived, so it is kept small. It holds
-- nothing but what the log says, and is filled again from there.
DROP TABLE hands, hand_players;
UPDATE progress SET indexed_seq = -1;

-- `index/packing.py` defines the byte strings. The rake is what the nets fall short of zero.
CREATE TABLE hands (
    ended_ms bigint NOT NULL,
    number bigint NOT NULL,
    first_seq bigint NOT NULL,
    pot bigint NOT NULL,
    stake bigint NOT NULL,
    -- How many events after `first_seq` it was settled.
    span integer NOT NULL,
    table_id bytea NOT NULL,
    room_id text NOT NULL,
    player_ids bytea NOT NULL,
    results bytea NOT NULL,
    tallies bytea NOT NULL,
    actions bytea NOT NULL,
    PRIMARY KEY (table_id, number)
);
CREATE INDEX hands_by_time ON hands (ended_ms);
-- By the minute, as that key is narrower and can be shared. And since `hands_by_time` cannot give
-- this order, Postgres never looks for an old table's hands among all the newer ones.
CREATE INDEX hands_by_table ON hands (table_id, ((ended_ms / 60000)::integer));
CREATE INDEX hands_by_pot ON hands (pot);

-- The player was dealt into a hand that ended at this table in this hour, counted from 1970.
CREATE TABLE player_hours (
    hour integer NOT NULL,
    player_id bytea NOT NULL,
    table_id bytea NOT NULL,
    PRIMARY KEY (player_id, hour, table_id)
);
