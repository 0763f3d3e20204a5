"""The index of finished hands: `indexer` fills it from the log, and `search` queries it."""
