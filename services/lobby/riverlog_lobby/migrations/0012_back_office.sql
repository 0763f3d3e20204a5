-- A `password_hash` of '!' matches no password. It marks an account that is no guest and has none:
-- one that signs in outside, an API key, or staff who have yet to choose theirs.
ALTER TABLE players
    DROP CONSTRAINT players_role_check,
    ADD CONSTRAINT players_role_check CHECK (role BETWEEN 1 AND 5) NOT VALID,
    ADD COLUMN suspended_until timestamptz NOT NULL DEFAULT 'infinity',
    ADD COLUMN muted_until timestamptz NOT NULL DEFAULT '-infinity',
    ADD COLUMN break_until timestamptz NOT NULL DEFAULT '-infinity',
    ADD COLUMN break_taken_at timestamptz,
    -- After a password reset, the wallet holds withdrawals and buy-ins until then.
    ADD COLUMN held_until timestamptz NOT NULL DEFAULT '-infinity',
    ADD COLUMN totp_secret text,
    ADD COLUMN new_totp_secret text,
    -- The time step of the last code that was used; null if codes may be used again.
    ADD COLUMN totp_step bigint;

CREATE FUNCTION refuse_shorter_break() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'a break cannot be shortened';
END
$$;
CREATE TRIGGER refuse_shorter_break BEFORE UPDATE OF break_until ON players
    FOR EACH ROW WHEN (NEW.break_until < OLD.break_until) EXECUTE FUNCTION refuse_shorter_break();

ALTER TABLE sessions ADD COLUMN started_at timestamptz, ADD COLUMN used_at timestamptz;
ALTER TABLE sessions ALTER started_at SET DEFAULT now(), ALTER used_at SET DEFAULT now();

ALTER TABLE tables ADD COLUMN separate_addresses boolean NOT NULL DEFAULT false;

CREATE FUNCTION epoch_ms(moment timestamptz) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE WHEN isfinite(moment) THEN (extract(epoch FROM moment) * 1000)::bigint ELSE 0 END;
CREATE FUNCTION future_ms(moment timestamptz) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE WHEN moment > now() THEN epoch_ms(moment) ELSE 0 END;

-- The four characters from each place of a bare name. Any part of the name begins one of these, or
-- is covered by several, so an index of them finds it with no extension.
CREATE FUNCTION name_pieces(bare text) RETURNS tsvector
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array_to_tsvector(ARRAY(SELECT substr(bare, n, 4) FROM generate_series(1, length(bare)) n));

-- One row. A real-money room takes guests by default only if it had players before it could refuse.
CREATE TABLE card_room (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    had_players boolean NOT NULL,
    maintenance_from timestamptz,
    maintenance_until timestamptz,
    maintenance_message text NOT NULL DEFAULT '',
    -- Who last started or ended maintenance, and why, for the tables' logs.
    maintenance_by text NOT NULL DEFAULT '',
    maintenance_why text NOT NULL DEFAULT ''
);
INSERT INTO card_room (had_players) SELECT EXISTS (SELECT FROM players);

-- A row outlives its account, with only its hash, for as long as the break does.
CREATE TABLE identities (
    -- The SHA-256 of the issuer and the subject.
    identity_hash bytea PRIMARY KEY,
    player_id text COLLATE "C" UNIQUE REFERENCES players,
    subject text,
    break_until timestamptz NOT NULL DEFAULT '-infinity',
    CHECK ((player_id IS NULL) = (subject IS NULL))
);
CREATE INDEX identities_without_account ON identities (break_until) WHERE player_id IS NULL;

-- A key has a row of `players` too, with its name and role, so that records can name it.
CREATE TABLE api_keys (
    key_id text COLLATE "C" PRIMARY KEY REFERENCES players,
    secret_hash bytea NOT NULL,
    expires_at timestamptz NOT NULL,
    revoked boolean NOT NULL DEFAULT false,
    -- The latest restore that an operator has vouched for it after.
    restore_id text NOT NULL
);

CREATE TABLE reset_codes (
    player_id text COLLATE "C" PRIMARY KEY REFERENCES players,
    code_hash bytea NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL,
    -- A restore may bring back a code that has been used.
    restore_id text NOT NULL
);

-- The player got an access token from this address on this day (UTC). The hash is keyed.
CREATE TABLE addresses (
    day date NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    address_hash bytea NOT NULL,
    PRIMARY KEY (player_id, day, address_hash)
);
CREATE INDEX addresses_by_day ON addresses (day, address_hash);
CREATE VIEW address_days AS SELECT day, player_id, address_hash FROM addresses;

CREATE TABLE mutes (
    player_id text COLLATE "C" NOT NULL REFERENCES players,
    muted_id text COLLATE "C" NOT NULL REFERENCES players,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (player_id, muted_id)
);
CREATE INDEX mutes_of_speaker ON mutes (muted_id, created_at);

CREATE TABLE chat_reports (
    report_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    reporter_id text COLLATE "C" NOT NULL REFERENCES players,
    why text NOT NULL,
    -- The table, the speaker and the command.
    line_key text NOT NULL,
    -- Serialised `ChatLine`s, without names, and who said each.
    lines bytea[] NOT NULL,
    speaker_ids text[] COLLATE "C" NOT NULL,
    reported_line smallint NOT NULL,
    outcome text NOT NULL DEFAULT '',
    closed_at timestamptz,
    UNIQUE (reporter_id, line_key)
);
CREATE INDEX open_chat_reports ON chat_reports (report_id) WHERE closed_at IS NULL;
CREATE INDEX closed_chat_reports ON chat_reports (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX chat_reports_by_speaker ON chat_reports USING gin (speaker_ids);

CREATE TABLE reminders (
    player_id text COLLATE "C" PRIMARY KEY REFERENCES players,
    every interval NOT NULL,
    -- When they sat down, were last seen in a seat, and were last reminded.
    since timestamptz NOT NULL DEFAULT '-infinity',
    seen_at timestamptz NOT NULL DEFAULT '-infinity',
    reminded_at timestamptz NOT NULL DEFAULT '-infinity'
) WITH (fillfactor = 50);
