"""The wallet's stated limits."""

MAX_DEPOSIT = 10**15
MAX_SUPPLY = 9 * 10**18
"""All the WIN inside. It fits int64, so every balance and every payout does."""

MAX_REFERENCE = 128
MAX_NOTE = 200
MAX_WALLETS_PER_CALL = 1_000
MAX_TABLES_PER_CALL = 1_000
MAX_RECORDS_PER_CALL = 20_000
MAX_ANNOUNCED_ENTRIES = 200
REFILL_INTERVAL_MS = 24 * 60 * 60 * 1000
