-- One signal for one pair of players, as it was at its strongest.
CREATE TABLE cases (
    case_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    signal smallint NOT NULL,
    first_id text COLLATE "C" NOT NULL,
    second_id text COLLATE "C" NOT NULL,
    status smallint NOT NULL,
    score double precision NOT NULL,
    -- The score when the status was last set.
    judged_score double precision NOT NULL DEFAULT 0,
    chances bigint NOT NULL,
    times bigint NOT NULL,
    expected double precision NOT NULL,
    hand_ids text[] NOT NULL,
    opened_ms bigint NOT NULL,
    UNIQUE (first_id, second_id, signal)
);
CREATE INDEX cases_by_status ON cases (status, score DESC, case_id);
CREATE INDEX cases_of_second ON cases (second_id);

-- Who changed a case's status, and why. The service can only add to it.
CREATE TABLE case_changes (
    change_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    case_id bigint NOT NULL REFERENCES cases,
    time_ms bigint NOT NULL,
    actor_id text NOT NULL,
    status smallint NOT NULL,
    why text NOT NULL
);
CREATE INDEX changes_of_case ON case_changes (case_id, change_id);

-- One row: when the last hourly scan began.
CREATE TABLE integrity_scan (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    started_ms bigint NOT NULL
);
INSERT INTO integrity_scan (started_ms) VALUES (extract(epoch FROM now()) * 1000);
