GRANT SELECT, INSERT ON transactions, entries, holds, answers, chain, mode, reconciled TO {role};
-- Here and not in its migration, as a dump that is loaded without privileges opens it to all.
REVOKE ALL ON FUNCTION read_standing(text, boolean), seating_bars(text[], text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION read_standing(text, boolean), seating_bars(text[], text[]) TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON limits TO {role};
GRANT SELECT ON ledger_transactions TO {role};
GRANT USAGE ON SEQUENCE transaction_ids TO {role};
GRANT SELECT, INSERT, UPDATE (ledger_number, fault) ON cursors TO {role};
-- Locking a row takes the right to update some column. This one is generated, and cannot be set.
GRANT SELECT, INSERT (kind, name, player_id, table_id), UPDATE (funded) ON accounts TO {role};

-- To learn that the database has gone back in time, or to say so.
GRANT USAGE ON SCHEMA riverlog_table TO {role};
GRANT SELECT ON riverlog_table.latest_restore TO {role};
GRANT EXECUTE ON FUNCTION riverlog_table.report_loss() TO {role};
