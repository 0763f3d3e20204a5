"""One module for each benchmark, whose `run(scale)` returns its figures. `__main__` lists them."""
