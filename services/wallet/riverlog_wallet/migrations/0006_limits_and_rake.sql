-- A player's own limits. A looser one waits in `next_amount` (null to remove it) until `changes_ms`.
CREATE TABLE limits (
    player_id text COLLATE "C" NOT NULL,
    kind smallint NOT NULL,
    period smallint NOT NULL,
    amount bigint NOT NULL CHECK (amount >= 0),
    changes_ms bigint NOT NULL,
    next_amount bigint CHECK (next_amount > amount),
    PRIMARY KEY (player_id, kind, period)
);
CREATE VIEW ledger_limits AS SELECT DISTINCT player_id FROM limits;

-- Why a hold was refused, as a `riverlog.v1.Reason`; 0 for want of WIN.
ALTER TABLE holds ADD COLUMN reason smallint NOT NULL DEFAULT 0;

-- Rake stays in its tables' accounts, so that collecting it locks no table. One account, `collected`,
-- goes below zero by what has been taken out.
ALTER TABLE accounts
    DROP CONSTRAINT no_overdraft,
    DROP CONSTRAINT account_has_its_owner,
    ADD CONSTRAINT no_overdraft CHECK (balance >= 0 OR kind IN ('outside', 'collected')) NOT VALID,
    ADD CONSTRAINT account_has_its_owner CHECK (CASE
        WHEN kind = 'available' THEN player_id IS NOT DISTINCT FROM name AND table_id IS NULL
        WHEN kind = 'escrow' THEN player_id IS NOT NULL AND table_id IS NOT NULL
        WHEN kind = 'rake' THEN player_id IS NULL AND table_id IS NOT DISTINCT FROM name
        WHEN kind IN ('outside', 'collected')
            THEN player_id IS NULL AND table_id IS NULL AND name = ''
        ELSE false
    END) NOT VALID;
ALTER TABLE transactions
    DROP CONSTRAINT transaction_has_its_source,
    ADD CONSTRAINT transaction_has_its_source CHECK (CASE
        WHEN kind IN ('settlement', 'cash_out', 'buy_in_return')
            THEN table_id IS NOT NULL AND ledger_number IS NOT NULL
        WHEN kind = 'buy_in' THEN table_id IS NOT NULL AND ledger_number IS NULL
        WHEN kind IN ('deposit', 'withdrawal', 'welcome_grant', 'refill', 'rake_collection')
            THEN table_id IS NULL AND ledger_number IS NULL
        ELSE false
    END) NOT VALID;

CREATE FUNCTION check_collected() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF -NEW.balance > (SELECT coalesce(sum(balance), 0) FROM accounts WHERE kind = 'rake') THEN
        RAISE check_violation USING MESSAGE = 'more rake is collected than was taken';
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER check_collected AFTER UPDATE ON accounts
    FOR EACH ROW WHEN (NEW.kind = 'collected') EXECUTE FUNCTION check_collected();

CREATE OR REPLACE VIEW ledger_entries AS
SELECT transaction_id, position, account_id, amount, player_id FROM entries;

-- No transaction from this time on has a lower id. Ids rise with time, so a binary search stands in
-- for an index. It starts an hour early, as the replicas' clocks may differ.
CREATE FUNCTION first_transaction_from(wanted_ms bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    low bigint := 0;
    high bigint := (SELECT coalesce(max(transaction_id), 0) FROM riverlog_wallet.ledger_transactions);
    middle bigint;
BEGIN
    WHILE low < high LOOP
        middle := low + (high - low) / 2;
        IF wanted_ms - 3600000 > (
            SELECT time_ms FROM riverlog_wallet.ledger_transactions
            WHERE transaction_id >= middle ORDER BY transaction_id LIMIT 1
        ) THEN
            low := middle + 1;
        ELSE
            high := middle;
        END IF;
    END LOOP;
    RETURN low;
END
$$;

-- What the lobby knows of an account. A lock lasts until the caller commits, so a change to the
-- account comes wholly before or after the WIN moves.
DROP FUNCTION lock_standing(text);
CREATE FUNCTION read_standing(id text, locking boolean) RETURNS TABLE (
    deleted boolean, suspended boolean, staff boolean, guest boolean, on_break boolean, held boolean
)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF locking THEN
        PERFORM FROM riverlog_lobby.players WHERE player_id = id FOR SHARE;
    END IF;
    RETURN QUERY
    SELECT p.deleted_at IS NOT NULL, p.suspended AND p.suspended_until > now(), p.role <> 1,
        p.password_hash IS NULL, p.break_until > now(), p.held_until > now()
    FROM riverlog_lobby.players p WHERE p.player_id = id;
END
$$;

-- For buy-ins that are judged together: whether there is maintenance, and whether the table keeps
-- the player apart from one who has WIN there, or who comes earlier in the arrays.
CREATE FUNCTION seating_bars(table_ids text[], player_ids text[])
RETURNS TABLE (maintenance boolean, shared_address boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT coalesce((SELECT maintenance_from <= now() FROM riverlog_lobby.card_room), false),
        CASE WHEN (SELECT separate_addresses FROM riverlog_lobby.tables WHERE table_id = table_ids[n])
        THEN (
            SELECT coalesce(bool_and(other <> player_ids[n]) AND bool_or(EXISTS (
                SELECT FROM riverlog_lobby.addresses own
                JOIN riverlog_lobby.addresses theirs USING (address_hash)
                WHERE own.player_id = player_ids[n] AND theirs.player_id = other
                    AND least(own.day, theirs.day) >= (now() AT TIME ZONE 'UTC')::date - 1
            )), false)
            FROM (
                SELECT player_id FROM riverlog_wallet.accounts
                WHERE table_id = table_ids[n] AND kind = 'escrow' AND funded
                UNION ALL
                SELECT player_ids[m] FROM generate_series(1, n - 1) m WHERE table_ids[m] = table_ids[n]
            ) seated (other)
        ) ELSE false END
    FROM generate_subscripts(table_ids, 1) n ORDER BY n;
END
$$;
