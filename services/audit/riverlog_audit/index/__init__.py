"""The index of finished hands.

`entries` writes a hand's row, in the compact form that `packing` defines, and `indexer` waits until
the latest hands are there. `search` finds hands, by the SQL that `queries` builds.
"""
