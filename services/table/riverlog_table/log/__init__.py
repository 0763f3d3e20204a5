"""What the rows of a table's log mean. The store below them sees only bytes.

`reader` turns rows into events and tables, with the help of `snapshots`. `doubts` judges whether a
log may have lost its end, and `backlog` gives the publisher what is no longer in memory.
"""
