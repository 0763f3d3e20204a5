GRANT SELECT, INSERT ON events TO {role};
GRANT SELECT, INSERT, UPDATE (published_seq, paid_seq, retired) ON tables TO {role};
GRANT SELECT, UPDATE (replica_id, epoch) ON leases TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON replicas, snapshots TO {role};
GRANT SELECT, INSERT, UPDATE ON listings, entries TO {role};
GRANT SELECT ON log_rows TO {role};

-- The number that names the running database is worked out with that schema's help.
GRANT USAGE ON SCHEMA riverlog_table TO {role};
