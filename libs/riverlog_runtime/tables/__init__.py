"""How other services reach tables: `client` sends commands, and `feed` follows what happens."""
