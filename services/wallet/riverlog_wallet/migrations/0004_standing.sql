-- What the lobby knows of an account. The lock lasts until the caller commits, so a deletion, a
-- suspension or a change of role comes wholly before or after the WIN moves.
CREATE FUNCTION lock_standing(id text)
RETURNS TABLE (deleted boolean, suspended boolean, staff boolean, guest boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT p.deleted_at IS NOT NULL, p.suspended, p.role <> 1, p.password_hash IS NULL
    FROM riverlog_lobby.players p WHERE p.player_id = id FOR SHARE;
END
$$;

-- The other half: the lobby reads this while it has the account locked.
CREATE VIEW ledger_wallets AS
SELECT name AS player_id, balance AS available,
    EXISTS (SELECT FROM accounts WHERE player_id = wallet.name AND funded AND kind = 'escrow')
        AS in_escrow
FROM accounts wallet WHERE kind = 'available';
