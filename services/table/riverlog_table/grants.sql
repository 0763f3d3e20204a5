GRANT SELECT, INSERT ON events TO {role};
GRANT SELECT, INSERT, UPDATE (published_seq, paid_seq, retired, era) ON tables TO {role};
GRANT SELECT, UPDATE (replica_id, epoch) ON leases TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON replicas, snapshots TO {role};
GRANT SELECT, UPDATE ON serving TO {role};
GRANT SELECT, INSERT, UPDATE (lost, testified) ON eras TO {role};
GRANT SELECT ON this_database, log_rows, log_objects, log_archive TO {role};
