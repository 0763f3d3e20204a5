"""The index of finished hands.

`entries` writes a hand's row, with its `play`, in the compact form that `packing` defines.
`indexer` waits until the latest hands are there. `search` finds hands, by the SQL of `queries`.
"""
