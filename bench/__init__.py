"""`make bench`. docs/performance.md gives the method and the figures.

`benchmarks` has one module for each, and `catalogue` their keys and targets. Most put a `load` of
players on a `stack`, and some the same load on the `floor`, a skeleton with no poker in it.
`servers` is for those that need no service.
"""
