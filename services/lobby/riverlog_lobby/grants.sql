GRANT SELECT, INSERT,
    UPDATE (name, name_key, password_hash, role, bot, suspended, wallet_open, deleted_at)
    ON players TO {role};
GRANT SELECT, UPDATE (last_number) ON ending_counter TO {role};
GRANT SELECT, INSERT, DELETE ON ended_sessions TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON sessions, tables, places, bindings, guesses TO {role};
GRANT SELECT, INSERT ON admin_actions TO {role};

-- To learn that the database has gone back in time, or to say so.
GRANT USAGE ON SCHEMA riverlog_table TO {role};
GRANT SELECT ON riverlog_table.latest_restore TO {role};
GRANT EXECUTE ON FUNCTION riverlog_table.report_loss() TO {role};
