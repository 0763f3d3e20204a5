-- Whether the ledger holds play money. The wallet writes the one row, and cannot change it.
CREATE TABLE mode (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    play_money boolean NOT NULL
);

-- For the other services. It has no row until a wallet has started on this ledger.
CREATE VIEW ledger_mode AS SELECT play_money FROM mode;
