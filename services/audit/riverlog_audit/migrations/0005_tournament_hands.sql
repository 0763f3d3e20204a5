-- Null for a cash hand. Otherwise the hand's amounts are tournament chips, and not WIN.
ALTER TABLE hands ADD COLUMN tournament_id bytea;
