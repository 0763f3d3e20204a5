-- A tournament's id stands where a table's would. `no_overdraft` covers both new kinds of account.
ALTER TABLE accounts
    DROP CONSTRAINT account_has_its_owner,
    ADD CONSTRAINT account_has_its_owner CHECK (CASE
        WHEN kind = 'available' THEN player_id IS NOT DISTINCT FROM name AND table_id IS NULL
        WHEN kind = 'escrow' THEN player_id IS NOT NULL AND table_id IS NOT NULL
        WHEN kind IN ('rake', 'prize_pool')
            THEN player_id IS NULL AND table_id IS NOT DISTINCT FROM name
        WHEN kind IN ('outside', 'collected', 'house')
            THEN player_id IS NULL AND table_id IS NULL AND name = ''
        ELSE false
    END) NOT VALID;
ALTER TABLE transactions
    DROP CONSTRAINT transaction_has_its_source,
    ADD CONSTRAINT transaction_has_its_source CHECK (CASE
        WHEN kind IN (
            'settlement', 'cash_out', 'buy_in_return', 'entry_taken', 'prize', 'fee_refund',
            'guarantee_return', 'fees'
        ) THEN table_id IS NOT NULL AND ledger_number IS NOT NULL
        WHEN kind IN ('buy_in', 'guarantee') THEN table_id IS NOT NULL AND ledger_number IS NULL
        WHEN kind IN (
            'deposit', 'withdrawal', 'welcome_grant', 'refill', 'rake_collection', 'house_funding'
        ) THEN table_id IS NULL AND ledger_number IS NULL
        ELSE false
    END) NOT VALID;

-- One more check: WIN enters and leaves a prize pool or the house only by the routes listed here,
-- each of which is a kind of transaction, the account that pays and the account that is paid.
CREATE OR REPLACE FUNCTION post_entries() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
    fault text;
    ids bigint[];
    totals bigint[];
    lowest bigint[];
    counts bigint[];
BEGIN
    SELECT 'transaction ' || transaction_id || problem INTO fault
    FROM (
        SELECT transaction_id, CASE
            WHEN sum(e.amount) <> 0 THEN ' does not sum to zero'
            WHEN t.entry_count IS DISTINCT FROM count(*) OR max(e.position) <> count(*)
                THEN ' does not have the entries that it declares'
            WHEN bool_or(a.account_id IS NULL OR a.player_id IS DISTINCT FROM e.player_id)
                THEN ' names an unknown account, or the wrong player for one'
            WHEN bool_or(a.table_id IS NOT NULL AND a.table_id IS DISTINCT FROM t.table_id)
                THEN ' touches an account of another table'
            WHEN bool_or(a.kind = 'outside' AND t.table_id IS NOT NULL)
                THEN ' moves WIN between a table and the outside'
            WHEN (bool_or(a.kind IN ('prize_pool', 'house')) OR t.kind IN (
                'entry_taken', 'prize', 'fee_refund', 'guarantee', 'guarantee_return', 'fees',
                'house_funding'
            )) AND (count(*) = 2 AND (
                t.kind,
                min(a.kind) FILTER (WHERE e.amount < 0),
                min(a.kind) FILTER (WHERE e.amount > 0)
            ) IN (
                ('entry_taken', 'escrow', 'prize_pool'),
                ('prize', 'prize_pool', 'available'),
                ('fee_refund', 'prize_pool', 'available'),
                ('guarantee', 'house', 'prize_pool'),
                ('guarantee_return', 'prize_pool', 'house'),
                ('fees', 'prize_pool', 'rake'),
                ('house_funding', 'outside', 'house'),
                ('house_funding', 'house', 'outside')
            )) IS NOT TRUE
                THEN ' moves WIN by a route that its kind does not have'
        END AS problem
        FROM added e
        LEFT JOIN LATERAL (
            SELECT entry_count, table_id, kind FROM transactions
            WHERE transaction_id = e.transaction_id LIMIT 1
        ) t ON true
        LEFT JOIN LATERAL (
            SELECT account_id, player_id, table_id, kind FROM accounts
            WHERE account_id = e.account_id LIMIT 1
        ) a ON true
        GROUP BY transaction_id, t.entry_count, t.kind
    ) judged
    WHERE problem IS NOT NULL
    LIMIT 1;
    IF fault IS NOT NULL THEN
        RAISE check_violation USING MESSAGE = fault;
    END IF;

    SELECT array_agg(account_id), array_agg(total), array_agg(least_so_far), array_agg(entries)
    INTO ids, totals, lowest, counts
    FROM (
        SELECT account_id, sum(amount) AS total, min(so_far) AS least_so_far, count(*) AS entries
        FROM (
            SELECT account_id, amount,
                sum(amount) OVER (PARTITION BY account_id ORDER BY transaction_id) AS so_far
            FROM added
        ) running
        GROUP BY account_id ORDER BY account_id
    ) moved;

    -- `width_bucket` finds an id's place by binary search. A balance that dips below zero on the way
    -- is left there, for `no_overdraft` to refuse.
    UPDATE accounts
    SET balance = balance + CASE
            WHEN kind <> 'outside' AND balance + lowest[width_bucket(account_id, ids)] < 0
            THEN lowest[width_bucket(account_id, ids)]
            ELSE totals[width_bucket(account_id, ids)]
        END,
        version = version + counts[width_bucket(account_id, ids)]
    WHERE account_id = ANY(ids);
    RETURN NULL;
END
$$;

-- It runs with its owner's rights, so a caller's temporary tables must not shadow ours.
DO $$
BEGIN
    EXECUTE 'ALTER FUNCTION post_entries() SET search_path = '
        || quote_ident(current_schema()) || ', pg_temp';
END
$$;
