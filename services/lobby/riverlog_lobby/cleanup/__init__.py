"""Deleting rows that are no longer needed. `job` says when, and the store deletes them."""
