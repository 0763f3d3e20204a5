GRANT SELECT, INSERT,
    UPDATE (name, name_key, name_skeleton, password_hash, strong_password, role, bot, suspended,
        wallet_open, deleted_at, suspended_until, muted_until, break_until, break_taken_at,
        held_until, totp_secret, new_totp_secret, totp_step)
    ON players TO {role};
GRANT SELECT, UPDATE (last_number) ON ending_counter TO {role};
GRANT SELECT, INSERT, DELETE ON ended_sessions TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON sessions, tables, places, bindings, guesses TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON replicas TO {role};
GRANT SELECT, UPDATE (replica_id, epoch) ON leases TO {role};
GRANT SELECT, INSERT, DELETE ON place_changes TO {role};
GRANT EXECUTE ON FUNCTION write_tables(jsonb) TO {role};
GRANT SELECT, INSERT ON admin_actions TO {role};
GRANT SELECT, INSERT, UPDATE (sessions_ended) ON restores TO {role};
GRANT SELECT, UPDATE ON card_room TO {role};
GRANT SELECT, INSERT, UPDATE (revoked, restore_id) ON api_keys TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE
    ON identities, reset_codes, addresses, mutes, chat_reports, reminders, entry_checks TO {role};

-- To know what an account holds, in the transaction that deletes it or makes it staff.
GRANT USAGE ON SCHEMA riverlog_wallet TO {role};
GRANT SELECT ON riverlog_wallet.ledger_wallets, riverlog_wallet.ledger_mode,
    riverlog_wallet.ledger_limits TO {role};

-- To learn that the database has gone back in time, or to say so.
GRANT USAGE ON SCHEMA riverlog_table TO {role};
GRANT SELECT ON riverlog_table.latest_restore TO {role};
GRANT EXECUTE ON FUNCTION riverlog_table.report_loss() TO {role};

-- To note where a table's log stands before a buy-in is sent, so that a retry knows where to look.
GRANT SELECT ON riverlog_table.log_tables TO {role};
