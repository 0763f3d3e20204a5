-- The same checks and effects as before, with every row looked up by its key. A join could be planned
-- as a scan for each entry, if the statistics dated from when the ledger was nearly empty.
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
        END AS problem
        FROM added e
        LEFT JOIN LATERAL (
            SELECT entry_count, table_id FROM transactions
            WHERE transaction_id = e.transaction_id LIMIT 1
        ) t ON true
        LEFT JOIN LATERAL (
            SELECT account_id, player_id, table_id, kind FROM accounts
            WHERE account_id = e.account_id LIMIT 1
        ) a ON true
        GROUP BY transaction_id, t.entry_count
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
