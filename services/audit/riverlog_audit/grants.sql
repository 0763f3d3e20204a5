GRANT SELECT, INSERT ON hands, player_hours, checkpoints, findings, looks, case_changes TO {role};
GRANT SELECT, INSERT, UPDATE ON cases, integrity_scan TO {role};
GRANT SELECT, INSERT, UPDATE ON heads TO {role};
GRANT SELECT, UPDATE ON sweeps, ledger_sweep TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON replicas, progress, entry_sums TO {role};
GRANT SELECT, UPDATE (replica_id, epoch) ON leases TO {role};
GRANT SELECT ON cleared TO {role};

-- The log and the ledger can be read, through their owners' views, and never written.
GRANT USAGE ON SCHEMA riverlog_table, riverlog_wallet TO {role};
GRANT SELECT ON riverlog_table.log_rows, riverlog_table.log_tables TO {role};
GRANT UPDATE (audited) ON riverlog_table.log_tables TO {role};
GRANT SELECT ON
    riverlog_wallet.ledger_transactions, riverlog_wallet.ledger_entries,
    riverlog_wallet.ledger_accounts, riverlog_wallet.ledger_holds, riverlog_wallet.ledger_chain,
    riverlog_wallet.ledger_tables, riverlog_wallet.ledger_mode
TO {role};
GRANT SELECT ON riverlog_table.latest_restore TO {role};
GRANT USAGE ON SCHEMA riverlog_tournament TO {role};
GRANT SELECT ON riverlog_tournament.log_rows, riverlog_tournament.log_tables TO {role};
GRANT UPDATE (audited) ON riverlog_tournament.log_tables TO {role};

-- The archiver notes when to look at a table again. Another role drops the rows.
GRANT SELECT ON riverlog_table.log_objects, riverlog_table.log_archive TO {role};
GRANT SELECT, UPDATE (waiting_since_ms) ON riverlog_table.archive_queue TO {role};

-- To find accounts that share a network address. It sees only keyed hashes.
GRANT USAGE ON SCHEMA riverlog_lobby TO {role};
GRANT SELECT ON riverlog_lobby.address_days TO {role};
