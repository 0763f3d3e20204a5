ALTER TABLE accounts VALIDATE CONSTRAINT no_overdraft, VALIDATE CONSTRAINT account_has_its_owner;
ALTER TABLE transactions VALIDATE CONSTRAINT transaction_has_its_source;
