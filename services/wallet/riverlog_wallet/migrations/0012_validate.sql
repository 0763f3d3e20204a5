ALTER TABLE accounts VALIDATE CONSTRAINT account_has_its_owner;
ALTER TABLE transactions VALIDATE CONSTRAINT transaction_has_its_source;
